import { anonymizeOption, replayOptions, sharedOption, TRACE_HELP } from '../options.js';
import type { DigestFlags } from '../run-digest.js';
import { Subcommand } from '../subcommand.js';

export const digestCommand = new Subcommand({
  name: 'digest',
  summary: 'replay traces where they are, and write the little that check needs',
  description:
    'Replay traces, and write a small file that `cutrace check` takes in their place. In all paths, %r is the rank ' +
    "that the launcher gave this command, %h the host's name and %p the pid. Exits 0 whatever it finds.",
  examples: [
    'srun cutrace digest /scratch/job.%r.cutrace -o digests/job.%r.cudigest',
    'srun --ntasks-per-node 1 cutrace digest /scratch/traces -o digests/%h.cudigest',
  ],
})
  .argument('<trace...>', TRACE_HELP)
  .requiredOption('-o, --output <file>', 'the digest to write')
  .addOption(anonymizeOption('digest'))
  .addOption(sharedOption())
  .addOptions(replayOptions())
  .action(async (paths: string[], flags: DigestFlags) => {
    const { runDigest } = await import('../run-digest.js');
    await runDigest(paths, flags);
  });
