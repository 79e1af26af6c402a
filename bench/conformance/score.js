// Scores the model on recordings of the generator, and lists where it is wrong or silent.
//
//   node bench/conformance/score.js [--top N] TRACE...
//
// Exits with 1 unless, on each driver, 95% of the calls are predicted and 99.9% of the predictions are right.
import { parseArgs } from 'node:util';
import { openTrace } from '../../dist/trace/open.js';
import { share, tallyCalls } from './tally.js';

const { values, positionals } = parseArgs({
  options: { top: { type: 'string', default: '10' } },
  allowPositionals: true,
});

for (const [driver, tally] of tallyCalls(openTrace(positionals))) {
  const { calls, failing, predicted, right, rightCode, onlyCode } = tally;
  console.log(`driver ${driver}: ${calls} calls, ${share(failing, calls)} failing`);
  console.log(`  predicted ${predicted} (${share(predicted, calls)})`);
  console.log(`  right about success or failure ${right} (${share(right, predicted)})`);
  console.log(`  result among the predicted codes ${rightCode} (${share(rightCode, predicted)})`);
  console.log(`  result the only predicted code ${onlyCode} (${share(onlyCode, predicted)})`);
  const groups = [...tally.groups.values()].sort((a, b) => b.count - a.count);
  for (const verdict of ['wrong', 'code', 'unpredicted']) {
    for (const group of groups.filter((each) => each.verdict === verdict).slice(0, Number(values.top))) {
      console.log(`${String(group.count).padStart(8)} ${group.key}, first at call ${group.example}`);
    }
  }
  if (!(predicted >= 0.95 * calls && right >= 0.999 * predicted && calls > 0)) process.exitCode = 1;
}
