// Scores the model on recordings of the cases in results/.
//
//   node bench/conformance/score-results.js TRACE...
//
// Exits with 1 if a call diverges, or if on some driver under 95% of the printed calls are predicted.
import { openTrace } from '../../dist/trace/open.js';
import { divergences, isDefined, isPredicted, printedCalls } from './printed.js';
import { share } from './tally.js';

const trace = openTrace(process.argv.slice(2));
const printed = printedCalls(trace);
const diverged = divergences(trace);

for (const driver of new Set(printed.map((call) => call.driver))) {
  const all = printed.filter((call) => call.driver === driver);
  const defined = all.filter(isDefined);
  const predicted = defined.filter(isPredicted).length;
  console.log(`driver ${driver}: ${all.length} printed calls, ${all.length - defined.length} of them undefined`);
  console.log(`  predicted ${predicted} of the rest (${share(predicted, defined.length)})`);
  for (const { test, text } of defined.filter((call) => !isPredicted(call))) console.log(`  silent: ${test} ${text}`);
  if (predicted < 0.95 * defined.length) process.exitCode = 1;
}
console.log(`${diverged.length} divergences`);
for (const line of diverged) console.log(`  ${line}`);
if (diverged.length > 0 || printed.length === 0) process.exitCode = 1;
