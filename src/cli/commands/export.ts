import { checkOptions, formatOption, processOption, sharedOption, TRACE_HELP } from '../options.js';
import type { PictureFlags } from '../run-pictures.js';
import { Subcommand } from '../subcommand.js';

export const exportCommand = new Subcommand({
  name: 'export',
  summary: 'write every call as a timeline for Perfetto',
  description:
    'Write a trace for ui.perfetto.dev, with tracks for threads, NVTX ranges, streams, contexts and memory, and ' +
    'flows from each cause to its finding. Exits 0 whatever it finds.',
  examples: ['cutrace export run.cutrace --format perfetto -o run.pftrace'],
})
  .argument('<trace...>', TRACE_HELP)
  .addOption(formatOption('perfetto'))
  .requiredOption('-o, --output <file>', 'the file to write')
  .addOption(processOption())
  .addOption(sharedOption())
  .addOptions(checkOptions())
  .action(async (paths: string[], flags: PictureFlags) => {
    const { runExport } = await import('../run-pictures.js');
    await runExport(paths, flags);
  });
