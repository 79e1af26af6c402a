// Scores diff on recordings from a real GPU.
//
//   node bench/diff-pairs.js same FOLDER...    NAME.cutrace in several folders, or NAME.1.cutrace, NAME.2.cutrace, ...
//                                              are runs of the same thing: no pair of them may differ.
//   node bench/diff-pairs.js drivers OLD NEW   Each is a trace or folder of the cases in bench/conformance/results on one
//                                              driver, with their output beside it as a .tsv: results must differ for
//                                              the calls whose printed results differ, and for no other.
//   node bench/diff-pairs.js planted A B       Two equal runs. One launch, copy or synchronise of B at a time is dropped,
//                                              resized or made to fail: one difference, on its line, must be found.
//
// Prints each miss and a total, and exits 1 if there was a miss.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { diff } from '../dist/diff/diff.js';
import { stacksOf } from '../dist/symbols/stacks.js';
import { openTrace } from '../dist/trace/open.js';
import { callsOf } from '../test/helpers/build-trace.js';
import { caseOf, parsePrinted } from './conformance/printed.js';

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

function casesIn(path) {
  const lines = readFileSync(path.replace(/(\.cutrace|\/)?$/, '.tsv'), 'utf8').split('\n');
  const { processes } = openTrace([path]);
  return new Map(
    processes.map(caseOf).map((name) => {
      const output = lines.filter((line) => line.startsWith(`${name}\t`)).join('\n');
      const trace = { processes: processes.filter((process) => caseOf(process) === name) };
      return [name, { trace, calls: parsePrinted(output), died: output.includes('\t(the process)\t') }];
    }),
  );
}

async function scoreDrivers(...paths) {
  const [old, current] = paths.map(casesIn);
  const names = [...old.keys()].filter((name) => current.has(name));
  let [right, scored, changed] = [0, 0, 0];
  for (const name of names) {
    const [a, b] = [old.get(name), current.get(name)];
    // A run that was ended from outside says nothing about its driver.
    if (!a.died && !b.died && a.calls.length !== b.calls.length) continue;
    scored++;
    const expected = a.calls.filter(({ result }, at) => at < b.calls.length && result !== b.calls[at].result);
    const { differences } = await diff(a.trace, b.trace);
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
  console.log(
    `${right} of ${scored} cases are right (${names.length - scored} more were cut short); ${changed} printed results differ`,
  );
}

const PLANTS = 30;
const UNKNOWN_ERROR = 999;

const sizeSlot = ({ fn }) => fn.params.findIndex(({ name }) => /gridDimX$|^ByteCount$/.test(name));

/** Each gives what a call becomes. */
const plants = {
  dropped: () => undefined,
  resized: (call) => ({ ...call, args: call.args.with(sizeSlot(call), call.args[sizeSlot(call)] + 1) }),
  failing: (call) => ({ ...call, result: UNKNOWN_ERROR }),
};

function withPlant(process, index, plant) {
  const cursor = () => {
    const original = process.cursor();
    const next = () => {
      const entry = original.next();
      return entry?.index === index ? (plant(entry) ?? next()) : entry;
    };
    return { next, progress: 0 };
  };
  // Without a path, the process is not read anew on a worker thread.
  const replaced = { cursor, path: '' };
  return new Proxy(process, { get: (_, key) => replaced[key] ?? process[key]?.bind?.(process) ?? process[key] });
}

async function scorePlanted(pathOfA, pathOfB) {
  const [a, b] = [openTrace([pathOfA]), openTrace([pathOfB])];
  const targets = b.processes.flatMap((process) =>
    callsOf(process)
      .filter(({ fn }) => /^cu(LaunchKernel|Memcpy|\w+Synchronize)/.test(fn.name))
      .map((call) => ({ process, call })),
  );
  const tally = { located: 0, excused: 0 };
  for (let turn = 0; turn < PLANTS; turn++) {
    const { process, call } = targets[Math.floor(((turn + 0.5) * targets.length) / PLANTS)];
    const kinds = Object.keys(plants).filter((kind) => kind !== 'resized' || sizeSlot(call) >= 0);
    const kind = kinds[turn % kinds.length];
    const planted = b.processes.map((each) => withPlant(each, each === process ? call.index : -1, plants[kind]));
    const { differences, remarks } = await diff(a, { processes: planted }, { only: ['result', 'calls'] });
    const [shown] = differences.map((each) => each.b ?? each.a);
    const { line, offset } = stacksOf(process).location(call.site);
    const isLocated =
      differences.length === 1 && shown.location.line === line && (line || shown.location.offset === offset);
    if (isLocated) tally.located++;
    else if (differences.length === 0 && remarks.some((remark) => remark.includes('by timing them'))) tally.excused++;
    else
      miss(
        `call ${call.index}, ${call.fn.name}, ${kind}`,
        differences.map(({ message }) => message),
      );
  }
  console.log(`${tally.located} of ${PLANTS} planted changes are located, and ${tally.excused} passed for autotuning`);
}

const [mode, ...paths] = process.argv.slice(2);
if (mode === 'same' && paths.length > 0) await scoreSame(paths);
else if (mode === 'drivers' && paths.length === 2) await scoreDrivers(...paths);
else if (mode === 'planted' && paths.length === 2) await scorePlanted(...paths);
else {
  console.error('usage: node bench/diff-pairs.js same FOLDER... | drivers OLD NEW | planted A B');
  process.exitCode = 2;
}
