// How well marks and dumps single out a kernel that faults, and what marks cost. Needs a GPU, nvcc and PyTorch.
//
//   node bench/faults.js [pytorch] [dump] [streams] [cost] [--runs N] [--seed N] [--kinds own,assert,disguised]
//                        [--folder KEEPS_THE_TRACES]
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { groupBy } from '../dist/base/collections.js';
import { check } from '../dist/replay/check.js';
import { contextPoisoned } from '../dist/replay/rules/context-poisoned.js';
import { openTrace } from '../dist/trace/open.js';
import { candidatesAt } from './faults/candidates.js';

const FEW = 8;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '100' },
    seed: { type: 'string', default: '0' },
    kinds: { type: 'string', default: 'own,assert,disguised' },
    folder: { type: 'string' },
  },
});
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = options.folder ?? mkdtempSync(join(tmpdir(), 'cutrace-bench-'));
const plantInStep = ['python3', here('faults/plant.py')];
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The lines of JSON that the command prints. */
function run(program, ...args) {
  const printed = execFileSync(program, args, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  return (printed.match(/^\{.*\}$/gm) ?? []).map((line) => JSON.parse(line));
}

function compiled(name) {
  run('nvcc', '-O2', '-arch=native', here(`faults/${name}.cu`), '-o', join(folder, name), '-lcuda');
  return join(folder, name);
}

/** What each of the command's forked processes printed, with its trace. */
function record(name, flags, command) {
  const trace = join(folder, `${name}.cutrace`);
  const runs = run(process.execPath, here('../bin/cutrace.js'), 'record', '-o', trace, ...flags, '--', ...command);
  const { processes } = openTrace([trace]);
  return runs.map((each) => ({ ...each, process: processes.find(({ info }) => info.pid === each.pid) }));
}

function culpritOf({ process, kernel, launch }) {
  const cursor = process.cursor();
  for (let [call, number] = [cursor.next(), 0]; call; call = cursor.next()) {
    const isLaunch = call.kind === 'call' && call.fn.name.startsWith('cuLaunch') && call.kernel?.name.includes(kernel);
    if (isLaunch && number++ === launch) return call.index;
  }
}

async function judge(planted) {
  const culprit = culpritOf(planted);
  const [finding] = (await check({ processes: [planted.process] }, { rules: [contextPoisoned] })).findings;
  const [first] = finding?.related ?? [];
  const count = finding?.candidateCount ?? 0;
  const isFirst = culprit !== undefined && first?.call.index === culprit;
  const isAlone = isFirst && first.role === 'faulted';
  // Where the finding names one launch, no other is a candidate.
  const isAmong = count === 1 ? isAlone : count > 1 && (await candidatesAt(planted.process)).includes(culprit);
  if (!isAmong) console.log(`missed: call ${culprit} of process ${planted.pid}: ${finding?.message}`);
  return { ...planted, count, isAmong, isFirst, isAlone };
}

async function score(runs, groupOf) {
  const judged = [];
  for (const planted of runs) judged.push(await judge(planted));
  const row = (name, group) => {
    const [counts, times] = [group.map(({ count }) => count), group.flatMap(({ stepMs }) => stepMs ?? [])];
    const tally = (test) => group.filter(test).length;
    return {
      name,
      runs: group.length,
      among: tally(({ isAmong }) => isAmong),
      [`at most ${FEW}`]: tally(({ isAmong, count }) => isAmong && count <= FEW),
      first: tally(({ isFirst }) => isFirst),
      alone: tally(({ isAlone }) => isAlone),
      median: median(counts),
      most: Math.max(...counts),
      ...(times.length > 0 && { 'step, ms': Number(median(times).toFixed(1)) }),
    };
  };
  console.table([...groupBy(judged, groupOf).map((group) => row(groupOf(group[0]), group)), row('all', judged)]);
}

function scoreSteps(name, flags) {
  const runs = record(name, flags, [...plantInStep, options.kinds, options.runs, options.seed]);
  return score(runs, ({ load, kernel }) => `${load}, ${kernel}`);
}

const parts = {
  pytorch: () => scoreSteps('pytorch', []),
  dump: () => scoreSteps('dump', ['--gpu-dump']),
  streams: () => score(record('streams', [], [compiled('plant'), options.runs, options.seed]), ({ load }) => load),
  cost() {
    const [{ hostNs, gpuNs }] = run(compiled('mark-cost'));
    console.log(`A mark takes ${hostNs} ns on the host and ${gpuNs} ns on the GPU.`);
    const rows = record('steps', [], [...plantInStep, 'steps', '200']).map(({ load, process, steps, stepMs }) => {
      const marks = process.counts.find(({ fn }) => fn.name === 'cuStreamWriteValue32').byRecorder / steps;
      const share = (ns) => `${((100 * marks * ns) / (stepMs * 1e6)).toFixed(2)}%`;
      return { load, 'step, ms': stepMs.toFixed(1), marks: marks.toFixed(1), host: share(hostNs), GPU: share(gpuNs) };
    });
    console.table(rows);
  },
};

mkdirSync(folder, { recursive: true });
for (const part of positionals.length > 0 ? positionals : Object.keys(parts)) {
  console.log(part);
  await parts[part]();
}
if (!options.folder) rmSync(folder, { recursive: true });
