import { allowIncompleteOption, commaSeparated, formatOption, TRACE_HELP } from '../options.js';
import type { DiffFlags } from '../run-diff.js';
import { Subcommand } from '../subcommand.js';

export const diffCommand = new Subcommand({
  name: 'diff',
  summary: 'compare what two runs did, as on two drivers',
  description:
    'Compare the results, findings, waits and calls of two runs, regardless of addresses and scheduling. A folder of ' +
    'repeated recordings for each side sets noise aside and compares timing too. Exits 0 for the same behaviour, ' +
    '1 for a difference, and 2 for trouble.',
  examples: [
    'cutrace diff old.cutrace new.cutrace',
    'cutrace diff --only result,finding old-runs/ new-runs/',
    "cutrace diff --ignore 'cuEvent*' --format json old.cutrace new.cutrace",
  ],
})
  .argument('<a>', TRACE_HELP)
  .argument('<b>', 'the same, to compare with it')
  .addOption(formatOption('text', 'json'))
  .option('--only <names>', 'only these kinds (result, finding, blocking, calls, timing) or functions', commaSeparated)
  .option('--ignore <names>', 'leave out these kinds or functions; * and ? are wildcards', commaSeparated)
  .addOption(allowIncompleteOption())
  .option('-v, --verbose', 'show every difference, with its calls in full')
  .action(async (a: string, b: string, flags: DiffFlags) => {
    const { runDiff } = await import('../run-diff.js');
    process.exitCode = await runDiff(a, b, flags);
  });
