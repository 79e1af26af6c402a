import { sum } from '../base/collections.js';
import { CutraceError } from '../base/errors.js';
import { formatCount } from '../base/units.js';
import { openTrace } from './open.js';
import { jobMessages, type PackOptions } from './packed/describe.js';
import { SectionKind } from './packed/layout.js';
import { ProcessWriter } from './packed/process-writer.js';
import { encodeDefinitions, fileHeader } from './packed/sections.js';
import type { ProcessTrace, Trace } from './process.js';
import { type Access, replaceFile } from './replace-file.js';

export type { PackOptions, TextKind } from './packed/describe.js';

export interface PackResult {
  readonly bytes: number;
  /** Logged calls. */
  readonly calls: number;
}

/** Work that can be paused or given up. It yields how far it has got, from 0 to 1. */
export type Steps<Result> = Generator<number, Result>;

const ENTRIES_A_STEP = 1 << 16;

/** Writes all of a trace's processes to one packed file. A file already there is replaced only by a complete one. */
export function packTrace(trace: Trace, outputPath: string, options: PackOptions = {}, access?: Access): PackResult {
  const fill = (write: (bytes: Uint8Array) => void) => {
    const steps = writePacked(trace, write, options);
    for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value;
  };
  return replaceFile(outputPath, fill, access);
}

export function* writePacked(
  trace: Trace,
  writeToFile: (bytes: Uint8Array) => void,
  options: PackOptions,
): Steps<PackResult> {
  const { processes } = trace;
  let bytes = 0;
  const write = (part: Uint8Array) => {
    writeToFile(part);
    bytes += part.length;
  };
  write(fileHeader());
  const label = { kind: SectionKind.job, process: Math.min(processes.length, 1), sequence: 0, time: 0 };
  for (const message of jobMessages(trace, options)) write(encodeDefinitions(label, message));
  const writers = processes.map((process, place) => new ProcessWriter(process, place, options, write));
  // With every outline in front, a file that is cut still names the processes that it has lost.
  for (const writer of writers) writer.writeOutline();
  const calls = yield* inTurn(processes, () => writers.shift()?.writeBody());
  return { bytes, calls };
}

/** Reads every call of a file that was just packed, and throws unless it gives all that went in. */
export function* readBack(path: string, source: Trace, written: PackResult): Steps<void> {
  const { processes, losses = [] } = openTrace([path]);
  const calls = yield* inTurn(processes, countCalls);
  const lossCount = (trace: Trace) => sum(trace.processes, (each) => each.losses.length) + (trace.losses?.length ?? 0);
  if (calls === written.calls && lossCount({ processes, losses }) <= lossCount(source)) return;
  const loss = processes.flatMap((process) => process.losses).at(-1)?.reason ?? losses.at(-1);
  throw new CutraceError(
    `the packed trace does not read back whole: ${loss ?? `it gives ${formatCount(calls)} of ${formatCount(written.calls)} calls`}`,
  );
}

function* countCalls(process: ProcessTrace): Steps<number> {
  const cursor = process.cursor();
  let calls = 0;
  for (let entry = cursor.next(), entries = 0; entry; entry = cursor.next()) {
    if (entry.kind === 'call') calls++;
    if (entries++ % ENTRIES_A_STEP === 0) yield cursor.progress;
  }
  return calls;
}

/** Does the steps of one process after another, yields the progress of the whole, and adds up their calls. */
function* inTurn(
  processes: readonly ProcessTrace[],
  stepsOf: (process: ProcessTrace) => Steps<number> | undefined,
): Steps<number> {
  const total = sum(processes, ({ size }) => size) || 1;
  let calls = 0;
  let done = 0;
  for (const process of processes) {
    const steps = stepsOf(process);
    let step = steps?.next();
    for (; step && !step.done; step = steps?.next()) yield (done + step.value * process.size) / total;
    calls += step?.value ?? 0;
    done += process.size;
  }
  return calls;
}
