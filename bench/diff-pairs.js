// Scores diff on recordings from a real GPU.
//
//   node bench/diff-pairs.js same FOLDER...    NAME.cutrace in several folders, or NAME.1.cutrace, NAME.2.cutrace, ...
//                                              are runs of the same thing: no pair of them may differ.
//   node bench/diff-pairs.js drivers OLD NEW   Each folder has CASE.cutrace and CASE.out, the recording and the output of
//                                              `results CASE` (bench/conformance/results) on one driver: results must
//                                              differ for the calls whose printed results differ, and for no other.
//
// Prints each miss and a total, and exits 1 if there was a miss.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diff } from '../dist/diff/diff.js';
import { openTrace } from '../dist/trace/open.js';
import { functionOf } from './conformance/printed.js';

const tracesIn = (folder) => readdirSync(folder).filter((name) => name.endsWith('.cutrace'));
const compare = (a, b) => diff(openTrace([a]), openTrace([b]));

function miss(label, lines) {
  console.log([label, ...lines].join('\n  '));
  process.exitCode = 1;
}

async function scoreSame(folders) {
  const runs = new Map();
  for (const folder of folders) {
    for (const file of tracesIn(folder)) {
      const name = file.replace(/(\.\d+)?\.cutrace$/, '');
      runs.set(name, [...(runs.get(name) ?? []), join(folder, file)]);
    }
  }
  const pairs = [...runs.values()].flatMap((paths) => paths.flatMap((a, at) => paths.slice(at + 1).map((b) => [a, b])));
  let equal = 0;
  for (const [a, b] of pairs) {
    const { differences, summary } = await compare(a, b);
    if (differences.length === 0 && summary.complete) equal++;
    else
      miss(
        `${a} against ${b}${summary.complete ? '' : ' (incomplete)'}`,
        differences.map(({ message }) => message),
      );
  }
  const programs = [...runs.values()].filter(({ length }) => length > 1).length;
  console.log(`${equal} of ${pairs.length} pairs of runs of ${programs} programs have no difference`);
}

/** A case prints its name, a call and the result, which is missing if the call crashed, and then how it died, if it did. */
function printedIn(folder, name) {
  const rows = readFileSync(join(folder, `${name}.out`), 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split('\t'));
  const calls = rows.map(([, text, result]) => ({ name: functionOf(text), result })).filter((call) => call.name);
  return { calls, died: rows.some(([, text]) => text === '(the process)') };
}

async function scoreDrivers(old, current) {
  const names = tracesIn(old)
    .filter((file) => existsSync(join(current, file)))
    .map((file) => file.replace('.cutrace', ''));
  let [right, changed] = [0, 0];
  for (const name of names) {
    const [a, b] = [old, current].map((folder) => printedIn(folder, name));
    const expected = a.calls.filter(({ result }, at) => at < b.calls.length && result !== b.calls[at].result);
    const { differences } = await compare(join(old, `${name}.cutrace`), join(current, `${name}.cutrace`));
    const results = differences.filter(({ kind }) => kind === 'result');
    const printed = new Set([...a.calls, ...b.calls].map((call) => call.name));
    const found = results.flatMap(({ a, b, count }) => {
      const call = b ?? a;
      return Array(count).fill([call?.via, call?.function].find((each) => printed.has(each)));
    });
    const spell = (list) => list.filter(Boolean).sort().join(' ') || 'nothing';
    const wanted = spell(expected.map((call) => call.name));
    changed += expected.length;
    if (spell(found) === wanted && (a.died === b.died || results.length > 0)) right++;
    else
      miss(
        `${name}: the printed results differ for ${wanted}`,
        results.map(({ message }) => message),
      );
  }
  console.log(`${right} of ${names.length} cases are right; ${changed} printed results differ`);
}

const [mode, ...folders] = process.argv.slice(2);
if (mode === 'same' && folders.length > 0) await scoreSame(folders);
else if (mode === 'drivers' && folders.length === 2) await scoreDrivers(...folders);
else {
  console.error('usage: node bench/diff-pairs.js same FOLDER... | drivers OLD NEW');
  process.exitCode = 2;
}
