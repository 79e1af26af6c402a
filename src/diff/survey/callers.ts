/** What a stack says about who made a call, in terms that hold from run to run. */
import { basename } from 'node:path';
import { obtain } from '../../base/collections.js';
import type { Frame } from '../../symbols/frame.js';
import { type AttributedFrame, locationOf } from '../../symbols/location.js';
import { stacksOf } from '../../symbols/stacks.js';
import type { ProcessTrace } from '../../trace/process.js';
import { stableName } from './names.js';

/** One frame. `line` is an offset in the binary where there is no debug information. */
export interface PathFrame {
  readonly name: string;
  readonly line: number;
  readonly isOffset: boolean;
}

/** The user's frames, innermost first, or the nearest thing to them. */
export class CallPath {
  /** Moving lines and rebuilding leave this alone. */
  readonly functions: string;
  readonly lines: string;

  constructor(readonly frames: readonly PathFrame[]) {
    this.functions = frames.map(({ name }) => name).join('\n');
    this.lines = frames.map(({ line }) => line).join();
  }
}

export interface Caller {
  readonly path: CallPath;
  /** The line that reports show. Comparable within one run. */
  readonly location: string;
  /** The user's files and functions. */
  readonly userSymbols: readonly string[];
  /** The outermost function that is not the system's: what the thread was started to do. Comparable within one run. */
  readonly entryPoint: string;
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
    const stack = stacks.attributed(site);
    const location = locationOf(stack);
    const users = stack.filter(({ origin }) => origin === 'user');
    // What lies within the location is a kernel's host function, or has no lines.
    const shown = location?.origin === 'user' ? users.slice(users.indexOf(location)) : location ? [location] : [];
    const first = stack.find(({ origin }) => origin === 'user' || origin === 'library');
    const entryPoint = users.at(-1) ?? stack.findLast(({ origin }) => origin !== 'system');
    return {
      path: new CallPath(
        shown.map((frame) => ({
          name: this.nameOf(frame),
          line: frame.line ?? frame.offset ?? 0,
          isOffset: !frame.line,
        })),
      ),
      location: lineOf(stacks.location(site)),
      userSymbols: users.flatMap((frame) => [basename(frame.file ?? ''), this.nameOf(frame)]).filter(Boolean),
      entryPoint: entryPoint ? (entryPoint.function ?? `${entryPoint.module?.id}+${entryPoint.offset}`) : '',
      byLibrary: stack.length > 0 && first?.origin !== 'user',
      forUser: stack.length === 0 || users.length > 0,
    };
  }

  private nameOf({ function: name = '' }: AttributedFrame): string {
    return obtain(this.names, name, () => stableName(name));
  }
}
