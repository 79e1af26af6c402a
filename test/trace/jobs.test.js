// Folders as launchers leave them: which ranks they lack, and which job is the one to check.
import { join } from 'node:path';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';
import { cutrace, program } from '../cli/run.js';
import { folderWith } from '../helpers/folder.js';

const HOUR = 3_600_000;
const START = 1_750_000_000_000;

const plain = (size) => (rank) => ({ RANK: rank, WORLD_SIZE: size });
const torchrun = (size, onHost, more) => (rank) => ({
  ...plain(size)(rank),
  LOCAL_RANK: rank % onHost,
  LOCAL_WORLD_SIZE: onHost,
  TORCHELASTIC_RUN_ID: 'none',
  ...more,
});
const mpirun =
  (size, onHost, PMIX_NAMESPACE = 'job') =>
  (rank) => ({
    OMPI_COMM_WORLD_RANK: rank,
    OMPI_COMM_WORLD_SIZE: size,
    OMPI_COMM_WORLD_LOCAL_SIZE: onHost,
    PMIX_NAMESPACE,
  });
/** Five ranks, in turn on two nodes. */
const srun = (rank) => ({
  SLURM_PROCID: rank,
  SLURM_STEP_NUM_TASKS: 5,
  SLURM_STEP_TASKS_PER_NODE: '3,2(x1)',
  SLURM_NODEID: rank % 2,
});

let pid = 0;

/** One file for each rank. `bug` is the rank that frees twice. */
function write(folder, ranks, variablesOf, { name = 'job', at = 0, host = () => 'a', bug, raw, ...rest } = {}) {
  for (const rank of ranks) {
    const properties = Object.fromEntries(
      Object.entries(variablesOf(rank)).map(([key, value]) => [`env.${key}`, `${value}`]),
    );
    const { main, freeAgain } = program({
      rank,
      pid: ++pid,
      host: host(rank),
      epochMs: START + at,
      properties,
      ...rest,
    });
    if (rank === bug) freeAgain();
    if (raw) main.raw(folder);
    else main.pack(join(folder, `${name}.${rank}.cutrace`));
  }
}

async function verdictOn(...paths) {
  const { summary, findings } = await check(openTrace(paths));
  const errors = findings.filter(({ severity }) => severity === 'error').length;
  return { ...summary, errors, leftOut: summary.leftOut?.length };
}

const inTurn = { host: (rank) => `n${rank % 2}` };
const inPairs = { host: (rank) => `n${rank >> 1}` };
const folders = [
  ['a whole job', [0, 1, 2, 3], plain(4), {}, true, []],
  ['a job without its last rank', [0, 1, 2], plain(4), {}, false, [3]],
  ['the same as raw files', [0, 1, 2], plain(4), { raw: true }, false, [3]],
  ['half a job whose spread is unknown', [0, 1], plain(4), {}, false, [2, 3]],
  ["one node's folder under torchrun", [2, 3], torchrun(4, 2), inPairs, true, [0, 1]],
  ['two nodes, one without a rank', [0, 1, 3], torchrun(4, 2), inPairs, false, [2]],
  ["one node's folder under mpirun", [0, 2], mpirun(4, 2), inTurn, true, [1, 3]],
  ["an uneven node's folder under srun", [1, 3], srun, inTurn, true, [0, 2, 4]],
  ['an uneven node without a rank', [0, 1, 2, 3], srun, inTurn, false, [4]],
  ["RANK made from Slurm's", [1, 3], (rank) => ({ ...srun(rank), ...plain(5)(rank) }), inTurn, true, [0, 2, 4]],
  ['containers on one host', [0, 1], torchrun(4, 2), { host: (rank) => `pod${rank}`, bootId: 'b' }, true, [2, 3]],
  ['one process of a batch script', [0], () => ({ SLURM_PROCID: 0, SLURM_NTASKS: 8 }), {}, true, []],
  ['an absurd size', [0], plain(4_000_000_000), {}, true, []],
];
for (const [name, ranks, variables, options, complete, missingRanks] of folders) {
  test(`${name} is ${complete ? 'complete' : 'incomplete'}`, async (t) => {
    const folder = folderWith(t);
    write(folder, ranks, variables, options);
    const verdict = await verdictOn(folder);
    t.deepEqual([verdict.complete, verdict.missingRanks, verdict.jobs], [complete, missingRanks, undefined]);
  });
}

test('files that are named are checked as they are, and the others are still named', async (t) => {
  const folder = folderWith(t);
  write(folder, [0, 1], plain(4));
  const { complete, missingRanks } = await verdictOn(join(folder, 'job.1.cutrace'));
  t.deepEqual([complete, missingRanks], [true, [0, 2, 3]]);
});

const reruns = [
  ['with fewer ranks', plain(4), plain(2), {}, 2],
  ['with fewer ranks and other arguments', plain(4), plain(2), { command: ['other'] }, 2],
];
for (const [how, before, after, options, leftOut] of reruns) {
  test(`a rerun ${how} is checked without the job before it`, async (t) => {
    const folder = folderWith(t);
    write(folder, [0, 1, 2, 3], before, { bug: 3 });
    write(folder, [0, 1], after, { at: HOUR, ...options });
    t.like(await verdictOn(folder), { complete: true, errors: 0, processes: 2, leftOut });
  });
}

test('a healthy rerun does not hide a broken job whose files are all there', async (t) => {
  for (const options of [{ raw: true }, { name: 'again' }]) {
    const folder = folderWith(t);
    write(folder, [0, 1, 2, 3], plain(4), { bug: 3, raw: options.raw });
    write(folder, [0, 1], plain(2), { at: HOUR, ...options });
    t.like(await verdictOn(folder), { complete: true, errors: 1, processes: 6, jobs: 2, leftOut: undefined });
  }
});

test("a named file that holds several of a host's ranks must hold them all", async (t) => {
  for (const [ranks, complete] of [
    [[0, 1], false],
    [[0, 1, 2], true],
  ]) {
    const [folder, file] = [folderWith(t), join(folderWith(t), 'job.cutrace')];
    write(folder, ranks, torchrun(6, 3), { raw: true });
    await cutrace(['pack', folder, '-o', file]);
    t.like(await verdictOn(file), { complete, processes: ranks.length });
  }
});

test('an equal rerun is told by its time, and its absent rank is not made up by the old one', async (t) => {
  const folder = folderWith(t);
  write(folder, [0, 1], plain(2), { bug: 1, raw: true });
  write(folder, [0], plain(2), { at: HOUR, raw: true });
  t.like(await verdictOn(folder), { complete: false, errors: 1, missingRanks: [1], jobs: 2 });
});

test("a file that a rerun failed to write over is told by the launcher's id", async (t) => {
  const folder = folderWith(t);
  write(folder, [0, 1], mpirun(2, 2, 'old'), { bug: 1 });
  write(folder, [0], mpirun(2, 2, 'new'), { at: HOUR });
  t.like(await verdictOn(folder), { complete: false, errors: 0, missingRanks: [1], leftOut: 1 });
});

test('jobs of other commands, and jobs that ran side by side, are all checked', async (t) => {
  for (const options of [{ at: HOUR, command: ['other'] }, {}]) {
    const folder = folderWith(t);
    write(folder, [0, 1], mpirun(2, 2, 'first'), { bug: 1, name: 'test1' });
    write(folder, [0, 1], mpirun(2, 2, 'second'), { name: 'test2', ...options });
    t.like(await verdictOn(folder), { complete: true, errors: 1, processes: 4, jobs: 2, leftOut: undefined });
  }
});

test('an elastic restart, also with fewer ranks, is more of the same job', async (t) => {
  const folder = folderWith(t);
  write(folder, [0, 1, 2, 3], torchrun(4, 4), { bug: 3, raw: true });
  write(folder, [0, 1], torchrun(2, 2, { TORCHELASTIC_RESTART_COUNT: 1 }), { at: HOUR, raw: true });
  t.like(await verdictOn(folder), { complete: true, errors: 1, processes: 6, jobs: undefined, leftOut: undefined });
});

test('hosts whose launchers have ids of their own are one job', async (t) => {
  const folder = folderWith(t);
  write(folder, [0, 1, 2, 3], (rank) => torchrun(4, 2, { SLURM_STEP_ID: rank >> 1 })(rank), inPairs);
  const { missingRanks, jobs } = await verdictOn(folder);
  t.deepEqual([missingRanks, jobs], [[], undefined]);
});
