import type { IndexRange } from '../../report/show.js';
import { commaSeparated, formatOption, processOption, rangeOption, TRACE_HELP } from '../options.js';
import { Subcommand } from '../subcommand.js';
import { inform, print } from '../terminal.js';

interface ShowFlags {
  readonly format: 'text' | 'jsonl';
  readonly function?: string[];
  readonly thread?: string[];
  readonly process?: string;
  readonly range?: IndexRange;
  readonly failed?: boolean;
}

export const showCommand = new Subcommand({
  name: 'show',
  summary: 'list calls with their arguments and results',
  examples: [
    'cutrace show run.cutrace --failed',
    "cutrace show run.cutrace --function 'cuMem*' --thread 2 --range 100-200",
    'cutrace show run.cutrace --format jsonl | jq .location.line',
  ],
})
  .argument('<trace...>', TRACE_HELP)
  .addOption(formatOption('text', 'jsonl'))
  .option('--function <name>', 'only this function; * stands for any text (repeatable)', commaSeparated)
  .option('--thread <thread>', 'only the thread with this number or name (repeatable)', commaSeparated)
  .addOption(processOption())
  .addOption(rangeOption())
  .option('--failed', 'only calls that failed or never returned')
  .action(async (paths: string[], flags: ShowFlags) => {
    const { openAndWarn, warnAboutTrace } = await import('../incomplete.js');
    const { selectProcesses } = await import('../../report/processes.js');
    const { showJsonLines, showLines } = await import('../../report/show.js');
    const { Sources } = await import('../../report/sources.js');
    const trace = openAndWarn(paths);
    const processes = selectProcesses(trace, flags.process);
    const filter = { functions: flags.function, threads: flags.thread, range: flags.range, failed: flags.failed };
    const lines =
      flags.format === 'jsonl' ? showJsonLines(processes, filter) : showLines(processes, filter, new Sources(paths));
    if (print(lines) === 0 && Object.values(filter).some(Boolean)) inform('no logged call passes these filters');
    warnAboutTrace(trace, processes);
  });
