/** What a stack says about who made a call, in terms that hold from run to run. */
import { basename } from 'node:path';
import { obtain } from '../../base/collections.js';
import type { Frame } from '../../symbols/frame.js';
import { locationOf, type Step } from '../../symbols/location.js';
import { stacksOf } from '../../symbols/stacks.js';
import type { ProcessTrace } from '../../trace/process.js';
import { stableName } from './names.js';

/** One frame. `line` is an offset in the binary where there is no debug information. */
export interface Stop {
  readonly name: string;
  readonly line: number;
  readonly isOffset: boolean;
}

/** The user's frames, innermost first, or the nearest thing to them. */
export class Path {
  /** Moving lines and rebuilding leave this alone. */
  readonly functions: string;
  readonly lines: string;

  constructor(readonly stops: readonly Stop[]) {
    this.functions = stops.map(({ name }) => name).join('\n');
    this.lines = stops.map(({ line }) => line).join();
  }
}

export interface Caller {
  readonly path: Path;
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

export function lineOf(frame: Frame | null): string {
  return frame?.line ? `${frame.file}:${frame.line}` : `${frame?.module}+${frame?.offset}`;
}

export class Callers {
  private readonly bySite = new Map<number, Caller>();
  private readonly names = new Map<string, string>();

  constructor(private readonly process: ProcessTrace) {}

  at(site: number): Caller {
    return obtain(this.bySite, site, () => this.describe(site));
  }

  private describe(site: number): Caller {
    const stacks = stacksOf(this.process);
    const steps = stacks.steps(site);
    const location = locationOf(steps);
    const users = steps.filter(({ origin }) => origin === 'user');
    // What lies within the location is a kernel's host function, or has no lines.
    const frames = location?.origin === 'user' ? users.slice(users.indexOf(location)) : location ? [location] : [];
    const first = steps.find(({ origin }) => origin === 'user' || origin === 'library');
    const entry = users.at(-1) ?? steps.findLast(({ origin }) => origin !== 'system');
    return {
      path: new Path(
        frames.map((step) => ({ name: this.nameOf(step), line: step.line ?? step.offset ?? 0, isOffset: !step.line })),
      ),
      location: lineOf(stacks.location(site)),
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
