/** The work of `export --format parquet`. */
import { statSync } from 'node:fs';
import { groupBy, sum } from '../base/collections.js';
import { CutraceError } from '../base/errors.js';
import { counted } from '../base/units.js';
import { applyPolicy } from '../config/policy.js';
import { checkInputs, type Input, isDigested, openInputs, tracesAmong } from '../digest/check.js';
import type { Interruption } from '../record/interruption.js';
import { expand, placement } from '../record/output.js';
import type { Finding } from '../replay/report-types.js';
import { selectProcesses } from '../report/processes.js';
import { type TableOptions, writeFindings, writeParts } from '../report/tables/export.js';
import { writing } from '../trace/file.js';
import type { Trace } from '../trace/process.js';
import { informOfWindows, warnOfLeftOut, warnOfLosses, warnOfNoCalls } from './incomplete.js';
import { anonymously, expandInputs, interruptibly } from './node-input.js';
import { accessOf } from './options.js';
import { withLoggedProgress } from './progress.js';
import type { PictureFlags } from './run-pictures.js';
import { type Settings, settingsOf } from './settings.js';
import { inform } from './terminal.js';

export interface TableFlags extends PictureFlags {
  readonly anonymize?: boolean;
  readonly job?: string;
}

interface Checked {
  readonly trace: Trace;
  readonly processes: readonly Input[];
  /** By the id of the process whose call each describes. */
  readonly findings: ReadonlyMap<string, readonly Finding[]>;
}

export async function runTables(patterns: readonly string[], flags: TableFlags): Promise<void> {
  const folder = expand(flags.output, placement().rank, process.pid);
  if (writing(folder, () => statSync(folder, { throwIfNoEntry: false }))?.isDirectory() === false) {
    throw new CutraceError(`cannot write tables into ${folder}: it is not a folder`);
  }
  const options = { folder, access: accessOf(flags), job: flags.job };
  const settings = settingsOf(flags);
  const inputs = openInputs(expandInputs(patterns));
  warnOfLeftOut(inputs.scope);
  const unwritten = `${folder} lacks the parts of some processes`;
  if (flags.anonymize) {
    const digested = inputs.processes.find(isDigested);
    if (digested) {
      throw new CutraceError(
        `${digested.digest.path} is a digest, which cannot be anonymised afterwards; give --anonymize to \`cutrace digest\` instead`,
      );
    }
    const trace = { ...inputs, processes: tracesAmong(inputs.processes) };
    await interruptibly(unwritten, (interruption) =>
      anonymously(trace, interruption, async (copy) =>
        write(await checked(copy.trace, flags, settings), options, interruption),
      ),
    );
  } else {
    const found = await checked(inputs, flags, settings);
    await interruptibly(unwritten, (interruption) => write(found, options, interruption));
  }
}

async function checked(inputs: Trace<Input>, flags: TableFlags, { replay, policy }: Settings): Promise<Checked> {
  const processes = selectProcesses(inputs, flags.process);
  const result = await withLoggedProgress('Checking', (onProgress) => checkInputs(inputs, { ...replay, onProgress }));
  informOfWindows(tracesAmong(processes));
  warnOfLosses(result.summary.losses);
  if (result.summary.calls === 0) warnOfNoCalls();
  const groups = groupBy(applyPolicy(result, policy).findings, ({ call }) => call.process.id);
  const trace = { processes: tracesAmong(inputs.processes) };
  return { trace, processes, findings: new Map(groups.map((own) => [own[0].call.process.id, own])) };
}

async function write(
  { trace, processes, findings }: Checked,
  options: TableOptions,
  interruption: Interruption,
): Promise<void> {
  const traces = tracesAmong(processes);
  const total = sum(traces, ({ size }) => size) || 1;
  let done = 0;
  await withLoggedProgress('Writing', async (onProgress) => {
    for (const process of processes.filter(isDigested)) {
      writeFindings(process, findings.get(process.info.id) ?? [], options);
      await interruption.look();
    }
    for (const process of traces) {
      for (const fraction of writeParts(trace, process, findings.get(process.info.id) ?? [], options)) {
        onProgress((done + fraction * process.size) / total);
        await interruption.look();
      }
      done += process.size;
    }
  });
  const written = Object.entries({ tables: traces.length, findings: processes.length - traces.length })
    .filter(([, count]) => count > 0)
    .map(([what, count]) => `the ${what} of ${counted(count, 'process', 'processes')}`);
  inform(`wrote ${written.join(' and ') || 'nothing'} into ${options.folder}`);
}
