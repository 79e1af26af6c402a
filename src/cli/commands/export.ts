import { CutraceError } from '../../base/errors.js';
import { anonymizeOption, checkOptions, formatOption, processOption, sharedOption, TRACE_HELP } from '../options.js';
import type { TableFlags } from '../run-tables.js';
import { Subcommand } from '../subcommand.js';

export const exportCommand = new Subcommand({
  name: 'export',
  summary: 'write every call as a timeline for Perfetto, or as Parquet tables',
  description:
    'Write a trace for ui.perfetto.dev, with tracks for threads, NVTX ranges, streams, contexts and memory, and ' +
    'flows from each cause to its finding. Or write the tables processes, calls, findings, steps and collectives, ' +
    'with one part for each process; from digests, only findings. Exits 0 whatever it finds.',
  examples: [
    'cutrace export run.cutrace --format perfetto -o run.pftrace',
    'srun cutrace export /scratch/job.%r.cutrace --format parquet -o tables',
  ],
})
  .argument('<trace...>', TRACE_HELP)
  .addOption(formatOption('perfetto', 'parquet'))
  .requiredOption('-o, --output <path>', 'the file to write; for parquet, the folder')
  .addOption(processOption())
  .option('--job <name>', "the tables' name for the job (default: the launcher's id)")
  .addOption(anonymizeOption('tables'))
  .addOption(sharedOption())
  .addOptions(checkOptions())
  .action(async (paths: string[], flags: TableFlags & { readonly format: 'perfetto' | 'parquet' }) => {
    if (flags.format === 'parquet') return (await import('../run-tables.js')).runTables(paths, flags);
    if (flags.job !== undefined) throw new CutraceError('--job needs --format parquet');
    if (flags.anonymize) {
      throw new CutraceError(
        '--anonymize needs --format parquet; for a timeline, export what `cutrace pack --anonymize` writes',
      );
    }
    await (await import('../run-pictures.js')).runExport(paths, flags);
  });
