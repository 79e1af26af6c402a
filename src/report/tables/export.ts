/** Writes each table's part for one process. No part depends on another, so nodes can write side by side. */
import { createHash } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { folderMode } from '../../record/output.js';
import { endingOf } from '../../replay/check.js';
import { CallDescriber } from '../../replay/describe.js';
import { Replay } from '../../replay/replay.js';
import type { Finding } from '../../replay/report-types.js';
import { hasFailed, isKept } from '../../trace/call.js';
import { writing } from '../../trace/file.js';
import { launchOf, RECORDING_VARIABLE } from '../../trace/launchers.js';
import type { Steps } from '../../trace/pack.js';
import type { ProcessTrace, Trace } from '../../trace/process.js';
import { type Access, Draft } from '../../trace/replace-file.js';
import { Part, ROWS_A_GROUP } from './part.js';
import { StepStarts } from './steps.js';
import * as tables from './tables.js';

export interface TableOptions {
  readonly folder: string;
  readonly access: Access;
  /** In place of the launcher's id. */
  readonly job?: string;
}

/** Yields progress. If it is given up, none of the parts appears. */
export function* writeParts(
  trace: Trace,
  process: ProcessTrace,
  findings: readonly Finding[],
  { folder, access, job = jobOf(process) }: TableOptions,
): Steps<void> {
  // An id comes from the trace, and is no safe name for a file.
  const name = `part-${createHash('sha256').update(process.info.id).digest('hex').slice(0, 16)}.parquet`;
  const drafts: Draft[] = [];
  const parts: Pick<Part<never>, 'finish'>[] = [];
  const open = <Row>(table: string, columns: tables.Table<Row>): Part<Row> => {
    const path = join(folder, table);
    writing(path, () => mkdirSync(path, { recursive: true, mode: folderMode(access) }));
    const draft = new Draft(join(path, name), access);
    drafts.push(draft);
    const part = new Part<Row>({ ...tables.keyColumns(job, process), ...columns }, draft.write);
    parts.push(part);
    return part;
  };
  try {
    const findingPart = open('findings', tables.findings);
    for (const finding of findings) findingPart.add(finding);

    const starts = new StepStarts(process);
    const stepPart = open('steps', tables.steps);
    for (const row of starts.rows()) stepPart.add(row);
    yield 0;

    const callPart = open('calls', tables.calls);
    const collectivePart = open('collectives', tables.collectives);
    const replay = new Replay(process, { trace });
    const describer = new CallDescriber(process, replay.model.contexts);
    for (let entered = replay.next(); entered; entered = replay.next()) {
      const { call } = entered;
      const step = isKept(call) ? undefined : starts.stepAt(call.start);
      callPart.add({ call: describer.describe(call), failed: hasFailed(call), step });
      for (const { operation, sequence } of entered.issued ?? []) {
        const own = describer.describe(operation.call);
        collectivePart.add({
          call: own,
          operation,
          sequence,
          step,
          start: call.start,
          isInGraph: operation.call !== call,
        });
      }
      if (callPart.rows % ROWS_A_GROUP === 0) yield replay.progress;
    }

    // Last, so that a process which is listed has all its parts.
    open('processes', tables.processes).add({ process, ending: endingOf(process), calls: callPart.rows });
    for (const part of parts) part.finish();
    for (const draft of drafts) draft.sync();
    for (const draft of drafts) draft.publish();
  } finally {
    for (const draft of drafts) draft.close();
  }
}

function jobOf({ launch, info }: ProcessTrace): string {
  return launchOf(launch, info.rank ?? 0).id.replaceAll(' ', '.') || launch[RECORDING_VARIABLE] || info.id;
}
