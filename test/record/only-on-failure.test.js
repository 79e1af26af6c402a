import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { callsOf } from '../helpers/build-trace.js';
import { recordingInto, standinFolder } from '../helpers/standin.js';
import { APP, workplace } from './cli.js';

const RECORD = ['record', '--only-on-failure'];
const rank = (number, size = 3) => ({ OMPI_COMM_WORLD_RANK: `${number}`, OMPI_COMM_WORLD_SIZE: `${size}` });

for (const [how, args, env] of [
  ['the option', RECORD, {}],
  ['the variable', ['record'], { CUTRACE_ONLY_ON_FAILURE: '1' }],
  ['--check', [...RECORD, '--check'], {}],
  ['--no-pack', [...RECORD, '--no-pack'], {}],
]) {
  test(`success leaves nothing, with ${how}`, async (t) => {
    const { run, folder, temporary } = workplace(t);
    const { status, stderr } = await run([...args, APP], { env });
    t.is(status, 0);
    t.regex(stderr, /the job succeeded, so no trace was kept/);
    t.deepEqual([readdirSync(folder), readdirSync(temporary)], [['tmp'], []]);
  });
}

for (const [how, args, status, count] of [
  ['a crash', [APP, 'crash'], 139, 1],
  ['a hang', ['--hang-timeout', '1', APP, 'hang'], 137, 1],
  ['a crash under a launcher that exits 0', ['sh', '-c', '"$0"; "$0" crash; exit 0', APP], 0, 2],
  ['a failure after the last CUDA process', ['sh', '-c', '"$0"; exit 3', APP], 3, 1],
  ['a failing check', ['--check', APP, 'double-free'], 1, 1],
]) {
  test(`${how} leaves the whole trace`, async (t) => {
    const { run, processes } = workplace(t);
    const env = { CUTRACE_ONLY_ON_FAILURE: '1' };
    t.like(await run(['record', '-o', 'run.cutrace', ...args], { env }), { status });
    t.is(processes('run.cutrace').filter(({ threads }) => threads.length > 0).length, count);
  });
}

test('a rank that is told to stop leaves its trace, though it exits with 0', async (t) => {
  const { start, processes } = workplace(t);
  const { child, finished } = start([...RECORD, APP, 'signals'], { env: rank(1) });
  await once(child.stdout, 'readable');
  child.kill('SIGTERM');
  t.like(await finished, { status: 0 });
  t.is(processes('app.1.cutrace').length, 1);
});

test('ranks that succeed leave their endings, which complete the failed rank’s trace', async (t) => {
  const { run, folder } = workplace(t);
  mkdirSync(join(folder, 'job'));
  for (const [number, mode] of ['', 'crash', ''].entries()) {
    await run([...RECORD, '-o', 'job/app.%r.cutrace', APP, mode], { env: rank(number) });
  }
  t.true(statSync(join(folder, 'job/app.0.cutrace')).size < 1024);
  const { summary } = JSON.parse((await run(['check', '--format', 'json', 'job'])).stdout);
  t.like(summary, { complete: true, processes: 1 });
  t.deepEqual(summary.missingRanks, []);
  const endings = summary.endings.map(({ process, exitCode, signal }) => `${process.rank} ${signal ?? exitCode}`);
  t.deepEqual(endings.sort(), ['0 0', '1 SIGSEGV', '2 0']);
});

for (const [size, isLeft] of [
  [2, false],
  [4, true],
]) {
  test(`a launcher of 2 ranks in ${size} leaves ${isLeft ? 'their endings' : 'nothing'}`, async (t) => {
    const { run, folder } = workplace(t);
    const script = `for r in 0 1; do RANK=$r LOCAL_RANK=$r WORLD_SIZE=${size} "$0"; done`;
    t.like(await run([...RECORD, '-o', 'host.cutrace', 'sh', '-c', script, APP]), { status: 0 });
    t.is(existsSync(join(folder, 'host.cutrace')), isLeft);
  });
}

test('the recorder alone keeps the calls of a process that fails, and of a rank that succeeds only its ending', async (t) => {
  const { run, folder, processes } = workplace(t);
  const alone = (output, mode, env) =>
    spawnSync(APP, [mode], {
      cwd: folder,
      env: {
        ...recordingInto(join(folder, output)),
        LD_LIBRARY_PATH: standinFolder(),
        CUTRACE_ONLY_ON_FAILURE: '1',
        ...env,
      },
    });
  t.like(alone('single', 'much'), { status: 0 });
  t.deepEqual(readdirSync(join(folder, 'single')), []);

  for (const [number, mode] of ['much', 'crash', ''].entries()) alone('job', mode, rank(number));
  t.deepEqual(
    processes('job').map((process) => callsOf(process).length > 0),
    [false, true, false],
  );
  t.true(statSync(processes('job')[0].path).size <= 32 << 10);
  const { summary } = JSON.parse((await run(['check', '--format', 'json', 'job'])).stdout);
  t.true(summary.complete);
  t.deepEqual(
    summary.endings.map(({ kind, exitCode }) => exitCode ?? kind),
    [0, 'abrupt', 0],
  );
});
