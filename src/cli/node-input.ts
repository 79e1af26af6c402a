/** The input of commands that a launcher runs on each node, beside its traces. */
import { existsSync } from 'node:fs';
import { type AnonymousCopy, withAnonymousCopy } from '../record/anonymous-copy.js';
import { Interrupted, Interruption } from '../record/interruption.js';
import { expand, placement } from '../record/output.js';
import type { Trace } from '../trace/process.js';
import { withLoggedProgress } from './progress.js';
import { warn } from './terminal.js';

/** Fills in placeholders. A file whose own name looks like one is still found. */
export function expandInputs(patterns: readonly string[]): string[] {
  return patterns.map((pattern) => (existsSync(pattern) ? pattern : expand(pattern, placement().rank, process.pid)));
}

/** A signal then waits for a point at which temporary files can be removed. `unwritten` completes "interrupted: ". */
export async function interruptibly<Result>(
  unwritten: string,
  work: (interruption: Interruption) => Promise<Result>,
): Promise<Result> {
  const interruption = new Interruption(['SIGINT', 'SIGTERM', 'SIGHUP']);
  try {
    await interruption.look();
    return await work(interruption);
  } catch (error) {
    throw error instanceof Interrupted ? new Interrupted(`interrupted: ${unwritten}`, error.status) : error;
  } finally {
    interruption.close();
  }
}

export function anonymously<Result>(
  trace: Trace,
  interruption: Interruption,
  use: (copy: AnonymousCopy) => Promise<Result>,
): Promise<Result> {
  return withLoggedProgress('Anonymizing', (onProgress) =>
    withAnonymousCopy(trace, { interruption, onProgress, onWarning: warn }, use),
  );
}
