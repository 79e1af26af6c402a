// How well marks and dumps single out a kernel that faults, and what marks cost. Needs a GPU, nvcc and PyTorch.
//
//   node bench/faults.js [pytorch] [dump] [streams] [cost] [--runs N] [--seed N]
//
// Each run is a forked process. It is judged as it ends, on a line of its own, and a table sums the runs up.
import { execFileSync, spawn } from 'node:child_process';
import { existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { groupBy } from '../dist/base/collections.js';
import { recorderPath } from '../dist/native/parts.js';
import { check } from '../dist/replay/check.js';
import { contextPoisoned } from '../dist/replay/rules/context-poisoned.js';
import { outermost } from '../dist/trace/call.js';
import { openTrace } from '../dist/trace/open.js';
import { candidatesAt } from './faults/candidates.js';

const FEW = 8;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '100' }, seed: { type: 'string', default: '0' } },
});
const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = mkdtempSync(join(tmpdir(), 'cutrace-bench-'));
const plantInStep = ['python3', here('faults/plant.py')];

function compiled(name) {
  execFileSync('nvcc', ['-O2', '-arch=native', here(`faults/${name}.cu`), '-o', join(folder, name), '-lcuda']);
  return join(folder, name);
}

/** Yields the JSON that each of the command's processes prints, with its trace, once it has ended. */
async function* record([program, ...args], settings = {}) {
  const env = { ...process.env, LD_PRELOAD: recorderPath(), CUTRACE_OUTPUT: folder, ...settings };
  const { stdout } = spawn(program, args, { env, stdio: ['ignore', 'pipe', 'inherit'] });
  for await (const line of createInterface(stdout)) {
    if (!line.startsWith('{')) continue;
    const run = JSON.parse(line);
    while (existsSync(`/proc/${run.pid}`)) await setTimeout(20);
    const files = readdirSync(folder).flatMap((name) => (name.includes(`-${run.pid}-`) ? join(folder, name) : []));
    yield { run, trace: openTrace(files.filter((file) => file.endsWith('.cutraw'))) };
    for (const file of files) rmSync(file);
  }
}

function culpritOf(process, { kernel, launch }) {
  const cursor = process.cursor();
  for (let [call, number] = [cursor.next(), 0]; call; call = cursor.next()) {
    const isLaunch = call.kind === 'call' && call.fn.name.startsWith('cuLaunch') && call.kernel?.name.includes(kernel);
    if (isLaunch && number++ === launch) return call;
  }
  throw new Error(`the trace lacks launch ${launch} of ${kernel}`);
}

/** `count` and `isAmong` are what marks alone achieve. The rest is the finding's, which has the dump too. */
async function judge(run, trace) {
  const [culprit, candidates] = [culpritOf(trace.processes[0], run), await candidatesAt(trace.processes[0])];
  const [first] = (await check(trace, { rules: [contextPoisoned] })).findings[0]?.related ?? [];
  const isFirst = first?.call.index === outermost(culprit).index;
  const isAlone = isFirst && first.role === 'faulted';
  return { ...run, count: candidates.length, isAmong: candidates.includes(culprit.index), isFirst, isAlone };
}

function summary(name, runs) {
  const counts = runs.map(({ count }) => count).sort((a, b) => a - b);
  const tally = (test) => runs.filter(test).length;
  return {
    name,
    runs: runs.length,
    among: tally(({ isAmong }) => isAmong),
    [`at most ${FEW}`]: tally(({ isAmong, count }) => isAmong && count <= FEW),
    median: counts[counts.length >> 1],
    most: counts.at(-1),
    first: tally(({ isFirst }) => isFirst),
    alone: tally(({ isAlone }) => isAlone),
  };
}

async function score(command, groupOf, settings) {
  const runs = [];
  for await (const { run, trace } of record([...command, options.runs, options.seed], settings)) {
    runs.push(await judge(run, trace));
    console.log(JSON.stringify(runs.at(-1)));
  }
  console.table([...groupBy(runs, groupOf).map((group) => summary(groupOf(group[0]), group)), summary('all', runs)]);
}

const parts = {
  pytorch: () => score([...plantInStep, 'faults'], ({ kernel }) => kernel),
  dump: () => score([...plantInStep, 'faults'], ({ kernel }) => kernel, { CUTRACE_GPU_DUMP: '1' }),
  streams: () => score([compiled('plant')], ({ load }) => load),
  async cost() {
    const { hostNs, gpuNs } = JSON.parse(execFileSync(compiled('mark-cost')));
    console.log(`A mark takes ${hostNs} ns on the host and ${gpuNs} ns on the GPU.`);
    const rows = [];
    for await (const { run, trace } of record([...plantInStep, 'steps', '200'])) {
      const { byRecorder } = trace.processes[0].counts.find(({ fn }) => fn.name === 'cuStreamWriteValue32');
      const [{ load, stepMs }, marks] = [run, byRecorder / run.steps];
      const share = (ns) => `${((100 * marks * ns) / (stepMs * 1e6)).toFixed(2)}%`;
      rows.push({ load, ms: stepMs.toFixed(1), marks: marks.toFixed(1), host: share(hostNs), GPU: share(gpuNs) });
    }
    console.table(rows);
  },
};

for (const part of positionals.length > 0 ? positionals : Object.keys(parts)) await parts[part]();
rmSync(folder, { recursive: true });
