import { InvalidArgumentError, Option } from 'commander';
import { CutraceError } from '../../base/errors.js';
import { counted } from '../../base/units.js';
import type { RecordOptions } from '../../record/record.js';
import { lossesOf } from '../../trace/losses.js';
import { warnOfLosses } from '../incomplete.js';
import { nonNegativeNumber } from '../options.js';
import { exitStatus, Subcommand } from '../subcommand.js';
import { complain, inform, printAside, warn } from '../terminal.js';
import { anonymizeOption, informOfPacked } from './pack.js';

interface Flags extends RecordOptions {
  readonly check?: boolean;
}

export const recordCommand = new Subcommand({
  name: 'record',
  summary: 'run a program and its children, and write one trace',
  examples: [
    'cutrace record -o run.cutrace -- ./app --size 64',
    'cutrace record --check --hang-timeout 600 -- python train.py',
    'mpirun -n 4 cutrace record -o job.%r.cutrace -- ./app',
  ],
  failureStatus: 125,
})
  .usage('[options] -- <command...>')
  .argument('<command...>', 'the program and its arguments')
  .passThroughOptions()
  .option('-o, --output <file>', 'the trace; %r is the rank, %h the host, %p the pid (default: PROGRAM.cutrace)')
  .option('--check', "check the trace, and exit with check's status if the program's was 0")
  .option('--all-calls', 'log the queries that are otherwise only counted (env: CUTRACE_ALL_CALLS=1)')
  .addOption(anonymizeOption())
  .option('--driver <dir>', 'run on the user-mode driver in this folder')
  .option('--hang-timeout <seconds>', 'end the job once it has made no progress for this long', nonNegativeNumber)
  .addOption(
    new Option('--max-size <size>', "cap on each process's raw file, such as 500M; 0 for none (default: 16G)")
      .env('CUTRACE_MAX_SIZE')
      .argParser(size),
  )
  .addOption(new Option('--raw-dir <dir>', 'where raw files go (default: a temporary folder)').env('CUTRACE_OUTPUT'))
  .addOption(new Option('--no-pack', 'leave the raw files as they are').conflicts(['anonymize', 'output']))
  .action(async (command: string[], flags: Flags) => {
    const { LaunchError } = await import('../../record/program.js');
    try {
      process.exitCode = await recordAndReport(command, flags);
    } catch (error) {
      if (!(error instanceof LaunchError)) throw error;
      complain(error.message);
      process.exitCode = error.status;
    }
  });

async function recordAndReport(command: readonly string[], flags: Flags): Promise<number> {
  const { record } = await import('../../record/record.js');
  // A mistake in the configuration should not wait for the end of a long run.
  if (flags.check) (await import('../settings.js')).settingsOf({});
  const { status, processes, packed, rawFolder } = await record(command, flags, { inform, warn });
  for (const file of packed) informOfPacked(file);
  if (processes.length > 0 && !flags.pack) inform(`left ${counted(processes.length, 'raw file')} in ${rawFolder}`);
  if (!flags.check) {
    warnOfLosses(lossesOf({ processes }));
    return status;
  }
  if (processes.length === 0) return status || exitStatus.trouble;
  const traces = flags.pack ? packed.map((file) => file.path) : processes.map((each) => each.path);
  const verdict = await verdictOn(traces);
  return status || verdict;
}

/** The status that `check` would exit with. Its refusal is no failure of `record`, which has written the trace. */
async function verdictOn(traces: readonly string[]): Promise<number> {
  const { runCheck } = await import('../run-check.js');
  try {
    return await runCheck(traces, {}, printAside);
  } catch (error) {
    if (!(error instanceof CutraceError)) throw error;
    complain(error.message);
    return exitStatus.trouble;
  }
}

/** A size as the recorder reads it: whole bytes. */
function size(value: string): string {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([KMGT])i?)?B?$/i.exec(value) ?? [];
  const bytes = Math.ceil(Number(amount) * 1024 ** (unit ? 'KMGT'.indexOf(unit.toUpperCase()) + 1 : 0));
  if (!Number.isSafeInteger(bytes)) throw new InvalidArgumentError('Expected a size such as 500M or 4G.');
  return String(bytes);
}
