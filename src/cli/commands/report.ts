import { checkOptions, processOption, sharedOption, TRACE_HELP } from '../options.js';
import type { PictureFlags } from '../run-pictures.js';
import { Subcommand } from '../subcommand.js';

export const reportCommand = new Subcommand({
  name: 'report',
  summary: 'write one HTML page with the findings and a timeline, or with a diff',
  description:
    'Write one HTML file that works offline: the findings with their source, and a timeline of threads, streams, ' +
    'contexts and memory. Given two traces, it shows their diff too. Exits 0 whatever it finds.',
  examples: ['cutrace report run.cutrace -o run.html', 'cutrace report old.cutrace new.cutrace -o upgrade.html'],
})
  .argument('<trace>', TRACE_HELP)
  .argument('[other]', 'the same, to compare with it')
  .requiredOption('-o, --output <file>', 'the page to write')
  .addOption(processOption('draw only'))
  .addOption(sharedOption())
  .addOptions(checkOptions())
  .action(async (path: string, other: string | undefined, flags: PictureFlags) => {
    const { runReport } = await import('../run-pictures.js');
    await runReport(path, other, flags);
  });
