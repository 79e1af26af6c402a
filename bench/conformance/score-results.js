// Scores the model on one driver's recordings of the cases in results/, given what the cases printed.
//
//   node bench/conformance/score-results.js PRINTED.tsv TRACE...
//
// Exits with 1 if a call diverges, or if under 95% of the printed calls with defined behaviour are predicted.
import { readFileSync } from 'node:fs';
import { openTrace } from '../../dist/trace/open.js';
import { divergences, isDefined, isPredicted, printedCalls } from './printed.js';
import { share } from './tally.js';

const [output, ...paths] = process.argv.slice(2);
const trace = openTrace(paths);
const printed = printedCalls(readFileSync(output, 'utf8'), trace);
const defined = printed.filter(isDefined);
const logged = defined.filter(({ step }) => step);
const predicted = logged.filter(isPredicted).length;
const diverged = divergences(trace);

console.log(`${new Set(printed.map(({ test }) => test)).size} cases print ${printed.length} calls`);
console.log(`${defined.length} have defined behaviour, and ${logged.length} of those are in the trace`);
console.log(`${predicted} are predicted (${share(predicted, defined.length)})`);
for (const { test, text, step } of defined.filter((call) => !isPredicted(call))) {
  console.log(`  ${step ? 'no prediction' : 'not in the trace'}: ${test} ${text}`);
}
console.log(`${diverged.length} divergences`);
for (const line of diverged) console.log(`  ${line}`);
if (diverged.length > 0 || !(predicted / defined.length >= 0.95)) process.exitCode = 1;
