import { statSync } from 'node:fs';
import type { Trace } from '../trace/process.js';
import { Sources } from './sources.js';

/** The sources of one side of a diff. A file that was edited between the two runs no longer has the earlier one's lines. */
export class SideSources extends Sources {
  readonly #recorded: number;
  readonly #otherRecorded: number;

  constructor(path: string, trace: Trace, other: Trace) {
    super([path]);
    this.#recorded = startOf(trace);
    this.#otherRecorded = startOf(other);
  }

  override lines(file: string): readonly string[] {
    const lines = super.lines(file);
    const edited = lines.length > 0 ? (statSync(this.path(file), { throwIfNoEntry: false })?.mtimeMs ?? 0) : 0;
    return edited > this.#recorded && edited < this.#otherRecorded ? [] : lines;
  }
}

function startOf({ processes }: Trace): number {
  return processes[0]?.info.originEpochMs ?? 0;
}
