import { Option } from 'commander';
import { jsonLines } from '../../report/text.js';
import { formatOption, processOption, TRACE_HELP, wholeNumber } from '../options.js';
import { withProgress } from '../progress.js';
import { Subcommand } from '../subcommand.js';
import { print } from '../terminal.js';

interface StatsFlags {
  readonly format: 'text' | 'json';
  readonly by: 'function' | 'site';
  readonly process?: string;
  readonly top?: number;
}

const DEFAULT_SITES = 20;

export const statsCommand = new Subcommand({
  name: 'stats',
  summary: 'sum up calls, errors and time by function or source line, and memory over time',
  examples: ['cutrace stats run.cutrace', 'cutrace stats --by site run.cutrace'],
})
  .argument('<trace...>', TRACE_HELP)
  .addOption(formatOption('text', 'json'))
  .addOption(
    new Option('--by <key>', 'site ranks source lines by time spent waiting')
      .choices(['function', 'site'])
      .default('function'),
  )
  .addOption(processOption())
  .option(
    '--top <rows>',
    `how many rows of text to print (default: all functions, ${DEFAULT_SITES} lines)`,
    wholeNumber,
  )
  .action(async (paths: string[], flags: StatsFlags) => {
    const { openAndWarn, warnAboutTrace } = await import('../incomplete.js');
    const { selectProcesses } = await import('../../report/processes.js');
    const { Sources } = await import('../../report/sources.js');
    const { collectStats } = await import('../../report/stats/stats.js');
    const { statsLines } = await import('../../report/stats/text.js');
    const trace = openAndWarn(paths);
    const processes = selectProcesses(trace, flags.process);
    const bySite = flags.by === 'site';
    const stats = await withProgress('Reading', (onProgress) => collectStats(trace, { processes, bySite, onProgress }));
    const top = flags.top ?? (bySite ? DEFAULT_SITES : Number.POSITIVE_INFINITY);
    print(flags.format === 'json' ? jsonLines(stats) : statsLines(stats, { sources: new Sources(paths), top }));
    warnAboutTrace(trace, processes);
  });
