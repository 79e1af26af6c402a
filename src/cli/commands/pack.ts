import { anonymizeOption, repeated, sharedOption } from '../options.js';
import type { PackFlags } from '../run-pack.js';
import { Subcommand } from '../subcommand.js';

export const packCommand = new Subcommand({
  name: 'pack',
  summary: 'turn raw files into one compressed trace with source lines',
  examples: [
    'cutrace pack cutrace-raw -o run.cutrace --symbols build',
    'cutrace pack run.cutrace --anonymize -o shared.cutrace',
  ],
})
  .argument('<raw...>', 'raw files, traces, or folders of either')
  .requiredOption('-o, --output <file>', 'the trace to write')
  .option('--symbols <dir>', 'look here too for the binaries or their debug files (repeatable)', repeated)
  .addOption(anonymizeOption())
  .addOption(sharedOption())
  .action(async (paths: string[], flags: PackFlags) => {
    const { runPack } = await import('../run-pack.js');
    await runPack(paths, flags);
  });
