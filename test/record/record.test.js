import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import test from 'ava';
import { callsOf } from '../helpers/build-trace.js';
import { compile, standinFolder } from '../helpers/standin.js';
import { ALLOCATION_LINE, APP, APP_SOURCE, allocationSite, workplace } from './cli.js';

const traces = (folder) => readdirSync(folder).filter((name) => name.endsWith('.cutrace'));
const shell = (script) => ['--', 'sh', '-c', script, APP];

test('writes a trace that needs the binary no more, and removes the raw files', async (t) => {
  const { run, processes, folder, temporary } = workplace(t);
  cpSync(APP, join(folder, 'app'));
  const { status, stdout, stderr } = await run(['record', '--', 'sh', '-c', './app']);
  t.deepEqual([status, stdout], [0, '']);
  t.regex(stderr, /^cutrace: recording to .*\ncutrace: wrote sh\.cutrace: \d+ calls, .*\n$/);
  rmSync(join(folder, 'app'));
  t.like(allocationSite(processes('sh.cutrace')[0]), { function: 'work', file: APP_SOURCE, line: ALLOCATION_LINE });
  t.deepEqual(readdirSync(temporary), []);
});

test("leaves the program's streams, further descriptors, arguments and status alone", async (t) => {
  const { start } = workplace(t, { seventh: 'from 7\n' });
  const { child, finished } = start(['record', 'sh', '-c', 'cat; cat <&7; echo "$1" >&2; exit 42', 'sh', '-o'], {
    under: ['sh', '-c', 'exec "$@" 7<seventh', 'sh'],
  });
  child.stdin.end('from stdin\n');
  const { status, stdout, stderr } = await finished;
  t.deepEqual([status, stdout], [42, 'from stdin\nfrom 7\n']);
  t.regex(stderr, /^-o$/m);
});

test('after a crash, exits with 128 and the signal, and names it in the trace', async (t) => {
  const { run, processes } = workplace(t);
  t.like(await run(['record', '--', APP, 'crash'], { under: ['sh', '-c', 'ulimit -c 0; exec "$@"', 'sh'] }), {
    status: 139,
  });
  t.like(processes('app.cutrace')[0].ending, { kind: 'abrupt', signal: 'SIGSEGV' });
});

const refusals = [
  [['--', 'no-such-program'], 127, /command not found/],
  [['--', './plain'], 126, /permission denied/],
  [['--', '/'], 126, /permission denied/],
  [[], 125, /missing required argument/],
  [['-o', 'missing/a.cutrace', '--', 'touch', 'ran'], 125, /cannot write missing\/a\.cutrace: no such file/],
  [['-o', 'tmp', '--', 'touch', 'ran'], 125, /it is a folder/],
  [['-o', '/dev/null', '--', 'touch', 'ran'], 125, /not a regular file/],
  [['--raw-dir', 'plain/raw', '--', 'touch', 'ran'], 125, /cannot write raw files/],
  [['--max-size', 'lots', '--', 'touch', 'ran'], 125, /such as 500M/],
  [['--driver', 'tmp', '--', 'touch', 'ran'], 125, /holds no libcuda\.so\.1/],
  [['--no-pack', '-o', 'a.cutrace', '--', 'touch', 'ran'], 125, /cannot be used with/],
  [['--no-pack', '--anonymize', '--', 'touch', 'ran'], 125, /cannot be used with/],
];
for (const [args, status, message] of refusals) {
  test(`refuses \`record ${args.join(' ')}\` with ${status}, in one line and before running`, async (t) => {
    const { run, folder } = workplace(t, { plain: '' });
    const outcome = await run(['record', ...args]);
    t.is(outcome.status, status);
    t.regex(outcome.stderr, /^cutrace: error: .*\n$/);
    t.regex(outcome.stderr, message);
    t.false(existsSync(join(folder, 'ran')));
  });
}

test('a script whose interpreter is missing is not found', async (t) => {
  const { run, folder } = workplace(t, { script: '#!/no/such/shell\n' });
  chmodSync(join(folder, 'script'), 0o755);
  t.like(await run(['record', './script']), { status: 127 });
});

test('a program without CUDA calls leaves no file, and an older trace stays', async (t) => {
  const { run, folder, temporary } = workplace(t, { 'true.cutrace': 'older' });
  const { status, stderr } = await run(['record', 'true']);
  t.is(status, 0);
  t.regex(stderr, /no CUDA calls.*true\.cutrace is from an earlier run/);
  t.is(readFileSync(join(folder, 'true.cutrace'), 'utf8'), 'older');
  t.deepEqual(readdirSync(temporary), []);
});

test('keeps the raw files when the trace cannot be written', async (t) => {
  const { run, processes } = workplace(t, { 'out/keep': '' });
  const { status, stderr } = await run([
    'record',
    '-o',
    'out/a.cutrace',
    '--raw-dir',
    'raw',
    ...shell('"$0"; rm -r out'),
  ]);
  t.is(status, 125);
  t.regex(stderr, /cannot write out\/a\.cutrace.*raw files remain in .*\/raw$/m);
  t.is(processes('raw').length, 1);
});

test("does not pack or remove another recording's raw files", async (t) => {
  const { run, processes, folder } = workplace(t);
  await run(['record', '--no-pack', '--raw-dir', '100%%r', APP]);
  const earlier = readdirSync(join(folder, '100%r'));
  await run(['record', APP], { env: { CUTRACE_OUTPUT: '100%%r' } });
  t.is(processes('app.cutrace').length, 1);
  t.is(earlier.length, 1);
  t.deepEqual(readdirSync(join(folder, '100%r')), earlier);
});

test('follows children, also one that outlives the command', async (t) => {
  const { run, processes } = workplace(t);
  await run(['record', ...shell('"$0"; (sleep 0.2; "$0") &')]);
  t.deepEqual(
    processes('sh.cutrace').map((process) => process.ending.kind),
    ['exit', 'exit'],
  );
});

test('does not wait for a daemon', async (t) => {
  const { run } = workplace(t);
  const { status, stdout } = await run(['record', ...shell('"$0"; sleep 100 >/dev/null 2>&1 & echo $!')]);
  t.is(status, 0);
  t.true(process.kill(Number(stdout)));
});

test('keeps a library that was already preloaded', async (t) => {
  const library = compile({ code: 'int getppid(void) { return 4242; }' }, { shared: true, link: [] });
  const { stdout } = await workplace(t).run(['record', ...shell('echo $PPID')], { env: { LD_PRELOAD: library } });
  t.is(stdout, '4242\n');
});

test('records a program built with AddressSanitizer', async (t) => {
  const { run, processes } = workplace(t);
  const program = compile(APP_SOURCE, { flags: ['-fsanitize=address'] });
  t.like(await run(['record', program], { env: { ASAN_OPTIONS: 'detect_leaks=0' } }), { status: 0 });
  t.like(allocationSite(processes('app.cutrace')[0]), { line: ALLOCATION_LINE });
});

test('--all-calls logs queries', async (t) => {
  const { run, processes } = workplace(t);
  await run(['record', '-o', 'some.cutrace', APP]);
  await run(['record', '-o', 'all.cutrace', '--all-calls', APP]);
  const logsQuery = (name) => callsOf(processes(name)[0]).some((call) => call.fn.name === 'cuCtxGetDevice');
  t.deepEqual(['some.cutrace', 'all.cutrace'].map(logsQuery), [false, true]);
});

test('at --max-size the program runs on and the trace is said to be incomplete', async (t) => {
  const { status, stderr } = await workplace(t).run(['record', '--max-size', '0.5MiB', APP, 'much']);
  t.is(status, 0);
  t.regex(stderr, /wrote app\.cutrace.*\n.*incomplete/);
});

test('--driver loads the driver in that folder, whatever its name', async (t) => {
  const { run, processes, folder } = workplace(t);
  cpSync(standinFolder(), join(folder, 'new: driver'), { recursive: true, verbatimSymlinks: true });
  const { stderr } = await run(['record', '--driver', 'new: driver', APP]);
  t.notRegex(stderr, /warning/);
  t.true(processes('app.cutrace')[0].properties.get('driver.path').startsWith(folder));
});

test('--driver says when the program loaded another', async (t) => {
  const { run, folder } = workplace(t);
  cpSync(standinFolder(), join(folder, 'new'), { recursive: true, verbatimSymlinks: true });
  const { stderr } = await run(['record', '--driver', 'new', '--', 'env', `LD_LIBRARY_PATH=${standinFolder()}`, APP]);
  t.regex(stderr, /was not the one loaded: the program loaded .*libcuda\.so\.999/);
});

test('--driver says when the driver refuses to start', async (t) => {
  const { run, folder } = workplace(t);
  const refusing = compile({ code: 'int cuInit(unsigned flags) { return 803; }' }, { shared: true, link: [] });
  cpSync(refusing, join(folder, 'new/libcuda.so.1'));
  const { status, stderr } = await run(['record', '--driver', 'new', APP]);
  t.is(status, 3);
  t.regex(stderr, /refused to start: cuInit returned CUDA_ERROR_SYSTEM_DRIVER_MISMATCH.*kernel module/);
});

for (const variable of ['OMPI_COMM_WORLD_RANK', 'SLURM_PROCID', 'RANK']) {
  test(`fills in %r from ${variable}, and %h and %p`, async (t) => {
    const { run, folder } = workplace(t);
    const { stdout } = await run(['record', '-o', '%h/%r-%p.cutrace', ...shell('echo $$; exec "$0"')], {
      env: { [variable]: '5' },
    });
    t.deepEqual(traces(join(folder, hostname())), [`5-${stdout.trim()}.cutrace`]);
  });
}

test('ranks that were given one name do not write over each other', async (t) => {
  const { run, folder } = workplace(t);
  const rank = (RANK) =>
    run(['record', '-o', 'job.cutrace', '--raw-dir', 'raw', APP], { env: { RANK, WORLD_SIZE: '2' } });
  await Promise.all(['0', '1'].map(rank));
  t.deepEqual(traces(folder), ['job.0.cutrace', 'job.1.cutrace']);
});

test('around a launcher, %r gives each rank a file', async (t) => {
  const { run, processes } = workplace(t);
  await run(['record', '-o', '%r.cutrace', ...shell('RANK=2 "$0"; RANK=3 "$0"; exec "$0"')], {
    env: { SLURM_PROCID: '1' },
  });
  const ranks = (name) => processes(name).map((process) => process.info.rank);
  t.deepEqual(['2.cutrace', '3.cutrace'].map(ranks), [[1, 2], [3]]);
});

const verdicts = [
  ['a correct program', ['--', APP], 0],
  ['a faulty program', ['--', APP, 'double-free'], 1],
  ['a faulty program, unpacked', ['--no-pack', '--', APP, 'double-free'], 1],
  ['a program that fails by itself', shell('"$0" double-free; exit 7'), 7],
  ['a program without CUDA calls', ['--', 'true'], 2],
];
for (const [program, args, status] of verdicts) {
  test(`--check exits with ${status} for ${program}, and stays off stdout`, async (t) => {
    const outcome = await workplace(t).run(['record', '--check', ...args]);
    t.like(outcome, { status, stdout: '' });
    t.is(outcome.stderr.includes('double-free]'), args.join().includes('double-free'));
  });
}

test('--check finds a mistake in the configuration before the run', async (t) => {
  const { run } = workplace(t, { 'cutrace.config.json': '{ "rules": { "leek": "off" } }' });
  const outcome = await run(['record', '--check', ...shell('echo ran')]);
  t.like(outcome, { status: 125, stdout: '' });
  t.regex(outcome.stderr, /^cutrace: error: .*unknown rule "leek"/);
});

test("a check that is refused gives the program's status, or else 2", async (t) => {
  const { run } = workplace(t, { 'cutrace.config.json': '{ "noSyncIn": ["absent"] }' });
  t.like(await run(['record', '--check', APP]), { status: 2 });
  t.like(await run(['record', '--check', ...shell('"$0"; exit 7')]), { status: 7 });
});

for (const [output, ...command] of [
  ['app', './app'],
  ['job.sh', 'sh', './job.sh'],
  ['earlier.cutraw', './app'],
]) {
  test(`the trace does not replace ${output}`, async (t) => {
    const { run, folder } = workplace(t, { 'job.sh': './app', 'earlier.cutraw': 'raw' });
    cpSync(APP, join(folder, 'app'));
    const before = readFileSync(join(folder, output));
    const { status, stderr } = await run(['record', '-o', output, '--', ...command]);
    t.is(status, 125);
    t.true(stderr.startsWith(`cutrace: error: cannot write ${output}: `));
    t.true(readFileSync(join(folder, output)).equals(before));
  });
}
