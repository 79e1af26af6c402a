// Processes and threads start and end in every way, and the trace says how.
import { copyFileSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import test from 'ava';
import { NO_RESULT } from '../../dist/trace/call.js';
import { rankIn } from '../../dist/trace/launchers.js';
import { callsOf, entriesOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { compile, sanitizers } from '../helpers/standin.js';
import { killAndCheck, killPlans } from './kill.js';
import { marksOf, named, program, recorded } from './recording.js';

const killed = { ending: { signal: 'SIGKILL' } };
const life = (t, scenario, options) => recorded(t, [program('life'), scenario], options);
const marksIn = (process) => marksOf(callsOf(process));

test('a trace says which process it is from', async (t) => {
  const cwd = folderWith(t);
  const binary = join(cwd, 'with space');
  copyFileSync(program('life'), binary);
  const { process: recording } = await recorded(t, [binary, 'plain', '', 'a b'], { cwd });
  t.like(recording.info, {
    command: [binary, 'plain', '', 'a b'],
    executable: binary,
    directory: cwd,
    host: hostname(),
    parentPid: process.pid,
    rank: undefined,
  });
  t.is(recording.ending.kind, 'exit');
});

test("it keeps the innermost launcher's rank, and only listed variables", async (t) => {
  const env = { SLURM_PROCID: '5', RANK: '0', CUDA_VISIBLE_DEVICES: '1', CUDA_TOKEN: 'secret' };
  const { process } = await life(t, 'plain', { env });
  t.is(process.info.rank, 0);
  t.deepEqual([...process.properties.keys()].filter((key) => key.startsWith('env.')).sort(), [
    'env.CUDA_VISIBLE_DEVICES',
    'env.RANK',
    'env.SLURM_PROCID',
  ]);
  t.is((await life(t, 'plain', { env: { RANK: 'first', OMPI_COMM_WORLD_RANK: '7' } })).process.info.rank, 7);
});

const MPI = { OMPI_COMM_WORLD_RANK: '1', OMPI_COMM_WORLD_SIZE: '2' };
const SRUN = { SLURM_PROCID: '3', SLURM_STEP_NUM_TASKS: '8' };
const nestings = [
  ['mpirun with an inherited RANK', { RANK: '0', ...MPI }, 1],
  ['mpirun in a one-node PyTorch pod', { RANK: '0', LOCAL_RANK: '0', WORLD_SIZE: '1', ...MPI }, 1],
  ['srun with RANK exported beforehand', { RANK: '0', WORLD_SIZE: '8', ...SRUN }, 3],
  ['torchrun under mpirun', { RANK: '12', LOCAL_RANK: '4', WORLD_SIZE: '16', ...MPI }, 12],
  ['a small torchrun in each Slurm task', { RANK: '1', LOCAL_RANK: '1', WORLD_SIZE: '2', ...SRUN }, 1],
  ['mpirun in a batch script', { SLURM_PROCID: '0', SLURM_NTASKS: '64', ...MPI }, 1],
  ['PALS', { RANK: '0', PALS_RANKID: '6' }, 6],
];
for (const [name, env, rank] of nestings) {
  test(`the recorder and record agree on the rank under ${name}`, async (t) => {
    t.deepEqual([(await life(t, 'plain', { env })).process.info.rank, rankIn(env)], [rank, rank]);
  });
}

test('a raw file and its folder are private, unless CUTRACE_SHARED is set', async (t) => {
  const modesWith = async (env) => {
    const { process } = await recorded(t, ['sh', '-c', 'umask 022; exec "$0" plain', program('life')], { env });
    return [process.path, dirname(process.path)].map((path) => statSync(path).mode & 0o7777);
  };
  t.deepEqual(await modesWith({}), [0o600, 0o700]);
  t.deepEqual(await modesWith({ CUTRACE_SHARED: '1' }), [0o644, 0o1777]);
});

test('a fork keeps its own time, however late the child makes its first call', async (t) => {
  const code = `#include <sys/wait.h>
    #include <unistd.h>
    int cuInit(unsigned), cuDriverGetVersion(int *);
    int main(void) {
      int version, ends[2];
      if (cuDriverGetVersion(&version) || pipe(ends)) return 1;
      if (fork() == 0) _exit(read(ends[0], &version, 1) != 1 || cuInit(0));
      return cuInit(0) || write(ends[1], "", 1) != 1 || wait(0) < 0;
    }`;
  const { processes } = await recorded(t, [await compile({ code }, { link: ['driver'] })]);
  const [parent, child] = processes;
  const fork = Number(child.info.origin - parent.info.origin) + child.info.forkedFrom.time;
  const [before, after] = callsOf(parent);
  t.is(after.fn.name, 'cuInit');
  t.true(before.end < fork && fork < after.start);
});

test('forks under threaded load, and the programs that they exec, each get a file', async (t) => {
  const { processes } = await life(t, 'fork_under_load');
  const [parent, ...rest] = processes;
  const forks = rest.filter((process) => process.info.forkedFrom?.id === parent.info.id);
  const programs = rest.filter((process) => !process.info.forkedFrom);
  const summary = (process) => [process.ending.kind, marksIn(process), process.losses];
  t.deepEqual(forks.map(summary), Array(10).fill(['exec', [2], []]));
  t.deepEqual(programs.map(summary), Array(10).fill(['exit', [3], []]));
  t.deepEqual(new Set(programs.map(({ info }) => info.pid)), new Set(forks.map(({ info }) => info.pid)));
  t.deepEqual([...new Set(marksIn(parent))], [1]);
  t.true(forks.every((fork) => fork.site(callsOf(fork)[0].site).native[0].module.path === program('life')));
});

test("a call that forks returns in the child without touching the parent's file", async (t) => {
  const { processes } = await life(t, 'fork_inside_call');
  t.deepEqual(processes.map(marksIn), [[1], [2]]);
  t.is(named(callsOf(processes[0]), 'cuCtxSynchronize')[0].result, 0);
});

test('a child that makes no call leaves no file', async (t) => {
  t.is((await life(t, 'idle_child')).files.length, 1);
});

test("spawned and vforked children are recorded, and their ends are not taken for the parent's", async (t) => {
  const { processes } = await life(t, 'spawn', killed);
  t.deepEqual(
    processes.map((process) => process.ending.kind),
    ['abrupt', 'exit', 'exit'],
  );
});

test('an exec with an empty environment ends the recording', async (t) => {
  t.like(await life(t, 'scrubbed_exec'), { files: { length: 1 }, process: { ending: { kind: 'exec' } } });
});

test('a failed exec is not an ending', async (t) => {
  t.is((await life(t, 'failed_exec', killed)).process.ending.kind, 'abrupt');
});

test('_exit is an exit', async (t) => {
  t.is((await life(t, 'immediate_exit')).process.ending.kind, 'exit');
});

for (const way of ['return', 'exit', '_exit', '_Exit', 'quick_exit']) {
  test(`a process that ends by ${way} records its own status`, async (t) => {
    const code = `#include <unistd.h>\n#include "check.h"\nint main(void) { cuInit(0); ${way}(256 + 7); }`;
    t.like((await recorded(t, compile({ code }), { ending: { status: 7 } })).process.ending, { kind: 'exit', code: 7 });
  });
}

test('a call in which the process dies is in the trace', async (t) => {
  const { calls } = await life(t, 'killed_inside_call', killed);
  t.like(calls.at(-1), { fn: { name: 'cuStreamWaitEvent' }, result: NO_RESULT });
});

test('calls from exit handlers are recorded', async (t) => {
  t.deepEqual(marksOf((await life(t, 'exit_handler')).calls), [1]);
});

test("a library's destructor may make the first call, after the recorder's own has run", async (t) => {
  const code = '#include "standin.h"\n__attribute__((destructor)) static void last(void) { cuInit(0); }';
  const flags = ['-Wl,--no-as-needed', compile({ code }, { shared: true })];
  const { process, calls } = await recorded(t, compile({ code: 'int main(void) {}' }, { link: [], flags }));
  t.is(named(calls, 'cuInit').length, 1);
  t.is(process.ending.kind, 'exit');
});

test("a crash in an exit handler or in a library's destructor is not an exit", async (t) => {
  const dying =
    '#include <signal.h>\n#include <stdlib.h>\n#include "standin.h"\nstatic void die(void) { raise(SIGKILL); }\n';
  const library = compile(
    { code: `${dying}__attribute__((destructor)) static void last(void) { die(); }` },
    { shared: true },
  );
  const programs = [
    compile({ code: `${dying}int main(void) { cuInit(0); atexit(die); }` }),
    compile(
      { code: '#include "standin.h"\nint main(void) { cuInit(0); }' },
      { flags: ['-Wl,--no-as-needed', library] },
    ),
  ];
  for (const binary of programs) t.is((await recorded(t, binary, killed)).process.ending.kind, 'abrupt');
});

test('closing and reusing every descriptor harms neither the trace nor the files of the program', async (t) => {
  const { process, calls } = await life(t, 'closed_descriptors', { cwd: folderWith(t) });
  t.is(marksOf(calls).length, 5000);
  t.deepEqual(process.losses, []);
});

test('a storm of signals loses no call and leaves errno alone', async (t) => {
  t.is(marksOf((await life(t, 'timer_storm')).calls).length, 20_000);
});

test('the recorder takes no signal from a program that waits for one', async (t) => {
  t.deepEqual(marksOf((await life(t, 'waits_for_signal')).calls), [1]);
});

test("a thread with the smallest stack is recorded up to its destructors' calls, and then its exit", async (t) => {
  const { process } = await life(t, 'small_stack');
  const entries = entriesOf(process).filter((entry) => entry.thread.id === 2);
  t.deepEqual(
    entries.map((entry) => entry.kind),
    ['call', 'call', 'threadExit'],
  );
});

// A sanitizer has frames of its own, and does not follow a switch of stacks.
(sanitizers ? test.skip : test)('no call takes more of a small stack than docs/recorder.md says', async (t) => {
  const { stdout } = await recorded(t, program('stack-use'), { env: { LD_BIND_NOW: '1', CUTRACE_KEEP: '1M' } });
  const used = stdout.trim().split('\n').map(Number);
  t.is(used.length, 5);
  t.true(Math.max(...used) <= 2048, stdout);
});

test('the recorder is no cancellation point', async (t) => {
  t.deepEqual(marksOf((await life(t, 'pending_cancellation')).calls), [...Array(2000).fill(1), 2]);
});

test('threads have the names that they were given after their first call', async (t) => {
  const { process } = await life(t, 'names', killed);
  t.deepEqual(
    process.threads.map((thread) => thread.name),
    ['by-pthread', 'by-prctl'],
  );
});

test("a killed run's times agree with the program's own clock", async (t) => {
  const { process, calls, stdout } = await life(t, 'timed', killed);
  const lines = stdout.trim().split('\n');
  const slackNs = 20_000;
  t.plan(3);
  for (const [i, call] of named(calls, 'cuStreamWaitEvent').entries()) {
    const [before, after] = lines[i].split(' ').map((time) => Number(BigInt(time) - process.info.origin));
    t.true(before - slackNs <= call.start && call.end <= after + slackNs, `${[before, call.start, call.end, after]}`);
  }
});

test('SIGKILL under threaded load loses no call', async (t) => {
  let calls = 0;
  for (const plan of killPlans(1, 15)) calls += await killAndCheck(plan);
  t.true(calls > 0);
});
