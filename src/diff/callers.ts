/** What a stack says about who made a call, in terms that hold from run to run. */
import { basename } from 'node:path';
import { locationOf, type Step } from '../symbols/location.js';
import { stacksOf } from '../symbols/stacks.js';
import type { ProcessTrace } from '../trace/process.js';
import { obtain } from './collections.js';
import { stableName } from './names.js';

export interface Caller {
  /** The user's functions on the stack, or the nearest thing to them. Moving lines and rebuilding leave this alone. */
  readonly functions: string;
  /** The lines of those frames, innermost first; offsets where there are no lines. */
  readonly lines: readonly number[];
  /** The line that reports show. Comparable within one run. */
  readonly location: string;
  /** The user's files and functions. */
  readonly landmarks: readonly string[];
  /** The outermost function that is not the system's: what the thread was started to do. Comparable within one run. */
  readonly entry: string;
  /** A library made the call, on the user's behalf or on its own. */
  readonly byLibrary: boolean;
  /** Some frame is the user's, or there is no stack to say otherwise. */
  readonly forUser: boolean;
}

export class Callers {
  private readonly bySite = new Map<number, Caller>();
  private readonly names = new Map<string, string>();

  constructor(private readonly process: ProcessTrace) {}

  at(site: number): Caller {
    return obtain(this.bySite, site, () => this.describe(stacksOf(this.process).steps(site)));
  }

  private describe(steps: readonly Step[]): Caller {
    const location = locationOf(steps);
    const users = steps.filter(({ origin }) => origin === 'user');
    const frames = users.length > 0 || !location ? users : [location];
    const first = steps.find(({ origin }) => origin === 'user' || origin === 'library');
    const entry = users.at(-1) ?? steps.findLast(({ origin }) => origin !== 'system');
    return {
      functions: frames.map((step) => this.nameOf(step)).join('\n'),
      lines: frames.map(({ line, offset }) => line ?? offset ?? 0),
      location: location?.line ? `${location.file}:${location.line}` : `${location?.module?.id}+${location?.offset}`,
      landmarks: users.flatMap((step) => [basename(step.file ?? ''), this.nameOf(step)]).filter(Boolean),
      entry: entry ? (entry.function ?? `${entry.module?.id}+${entry.offset}`) : '',
      byLibrary: steps.length > 0 && first?.origin !== 'user',
      forUser: steps.length === 0 || users.length > 0,
    };
  }

  private nameOf({ function: name = '' }: Step): string {
    return obtain(this.names, name, () => stableName(name));
  }
}
