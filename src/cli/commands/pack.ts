import { Option } from 'commander';
import { counted, formatBytes } from '../../base/units.js';
import type { Packed } from '../../record/pack.js';
import { lossesOf } from '../../trace/losses.js';
import { warnOfLosses } from '../incomplete.js';
import { repeated } from '../options.js';
import { Subcommand } from '../subcommand.js';
import { inform, warn } from '../terminal.js';

interface Flags {
  readonly output: string;
  readonly symbols?: readonly string[];
  readonly anonymize?: boolean;
}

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
  .action(async (paths: string[], { output, symbols, anonymize }: Flags) => {
    const { checkWritable } = await import('../../record/output.js');
    const { pack } = await import('../../record/pack.js');
    const { openTrace } = await import('../../trace/open.js');
    checkWritable(output);
    const { processes } = openTrace(paths);
    informOfPacked(pack(processes, output, { symbols, anonymize, onWarning: warn }));
    warnOfLosses(lossesOf({ processes }));
  });

export function anonymizeOption(): Option {
  return new Option('--anonymize', 'keep host names, user names and folders out of the trace');
}

export function informOfPacked({ path, calls, processes, bytes }: Packed): void {
  const from = processes > 1 ? ` of ${counted(processes, 'process', 'processes')}` : '';
  inform(`wrote ${path}: ${counted(calls, 'call')}${from}, ${formatBytes(bytes)}`);
}
