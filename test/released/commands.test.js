// The release's commands, flags, exit statuses, variables, rule ids, configuration and baselines.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { openTrace } from 'cutrace';
import { cutrace, execute } from '../cli/run.js';
import { folderWith } from '../helpers/folder.js';
import { compile, rawFilesIn, record, standinFolder } from '../helpers/standin.js';
import { APP, workplace } from '../record/cli.js';
import { missingFrom } from './missing.js';
import { commandsOf, HERE, RELEASED, readJson } from './observe.js';

const released = readJson('interface.json');

/** `@name` is a recording of the release's. */
const wordsOf = (line) =>
  line.split(' ').map((word) => {
    if (word.startsWith('@')) return join(RELEASED, `${word.slice(1)}.cutrace`);
    return { APP, DRIVER: standinFolder() }[word] ?? word;
  });

test.serial('every command is there, with its arguments, flags, choices and defaults', async (t) => {
  t.is(missingFrom(await commandsOf(), released.commands), undefined);
});

const statuses = {
  '--version': 0,
  nonesuch: 2,
  'check --rule double-free=off @python': 0,
  'check @python': 1,
  'check --fail-on never @python': 0,
  'check --rule double-free=warning @python': 0,
  'check --rule double-free=warning --fail-on warning -v --no-config --stall-threshold 0.5 @python': 1,
  'check --rule double-free=off --no-sync-in st* @static': 1,
  'check --no-sync-in nonesuch @static': 2,
  'check --write-baseline known.json @python': 0,
  'check --fail-on never @capped': 2,
  'check --allow-incomplete @capped': 0,
  'check --nonesuch @python': 2,
  'check notes.txt': 2,
  'diff @python @python': 0,
  'diff -v @static @hang': 1,
  'diff --only timing --ignore cuEvent*,finding @static @shared': 0,
  'diff @capped @capped': 2,
  'diff --allow-incomplete @capped @capped': 0,
  'diff @python notes.txt': 2,
  'report @static @shared -o page.html': 0,
  'report notes.txt -o page.html': 2,
  'export --format perfetto --process 1 @python -o run.pftrace': 0,
  'export @python': 2,
  'show --failed --function cuMem* --thread 1 --process 1 --range 2- @python': 0,
  'show notes.txt': 2,
  'stats --by site --top 3 @capped': 0,
  'stats notes.txt': 2,
  'replay --range -3 @python': 0,
  'replay --at 3 @python': 0,
  'replay --pointer 0x7f6e80000000 @python': 0,
  'replay --context 1 @python': 0,
  'replay notes.txt': 2,
  'explain double-free': 0,
  'explain nonesuch': 2,
  'pack --anonymize --symbols . @python -o again.cutrace': 0,
  'pack notes.txt -o again.cutrace': 2,
  doctor: 0,
  'doctor --nonesuch': 2,
  'record --check --all-calls --anonymize --driver DRIVER --max-size 500M -o job.%r.%h.%p.cutrace -- APP': 0,
  'record --no-pack --raw-dir raw -- APP double-free': 0,
  'record --check -- APP double-free': 1,
  'record --check -- true': 2,
  'record -- false': 1,
  'record -- APP crash': 139,
  'record --hang-timeout 0.5 -- APP hang': 137,
  'record --nonesuch -- APP': 125,
  'record -- ./notes.txt': 126,
  'record -- ./nonesuch': 127,
};

for (const [line, expected] of Object.entries(statuses)) {
  test.serial(`cutrace ${line} exits with ${expected}`, async (t) => {
    const { status, stderr } = await workplace(t, { 'notes.txt': 'Not a trace.\n' }).run(wordsOf(line));
    t.is(status, expected, stderr);
  });
}

test.serial('every rule id is listed, and can be configured', async (t) => {
  const listed = (await cutrace(['explain'])).stdout.split('\n').map((line) => line.trim().split(' ')[0]);
  t.deepEqual(
    released.rules.filter((id) => !listed.includes(id)),
    [],
  );
  const levels = released.rules.map((id) => `${id}=off`).join(',');
  t.like(await cutrace(wordsOf(`check --rule ${levels} @python`)), { status: 0 });
});

async function checkAll(args, options) {
  const { status, stdout } = await cutrace(['check', '--format', 'json', ...args, RELEASED], options);
  return { status, ...JSON.parse(stdout) };
}

test.serial("every entry of the release's baseline excuses a finding", async (t) => {
  const { baselined } = await checkAll(['--no-sync-in', 'step', '--baseline', join(HERE, 'baseline.json')]);
  t.is(baselined.length, readJson('baseline.json').findings.length);
});

test.serial("the release's configuration is found and obeyed", async (t) => {
  const { rulesOff, suppressed, unusedSuppressions, baselined } = await checkAll([], { cwd: HERE });
  t.deepEqual(rulesOff, ['leak']);
  t.deepEqual(suppressed.map(({ reason, call }) => `${reason}: ${call.location.file}:${call.location.line}`).sort(), [
    'by file: demo.cu:56',
    'by function: demo.cu:82',
    'by library: demo.py:13',
  ]);
  t.like(unusedSuppressions, [{ reason: 'matches nothing' }]);
  t.true(baselined.some(({ rule }) => rule === 'forbidden-sync'));

  const statusUnder = async (failOn) => {
    const config = `{ "failOn": "${failOn}", /* for a while */ "rules": { "double-free": "warning" }, }`;
    return (await cutrace(wordsOf('check @python'), { cwd: folderWith(t, { 'cutrace.config.jsonc': config }) })).status;
  };
  t.deepEqual([await statusUnder('error'), await statusUnder('warning')], [0, 1]);
});

const callsIn = (path) => [...openTrace(path).calls()];

/** The recorder reads its variables by itself, and `record` passes them on. Each gives the folder of raw files. */
const ways = {
  LD_PRELOAD: async (t, command, env) => (await record(t, command, { env })).folder,
  record: async (t, command, env) => {
    const { run, folder } = workplace(t);
    await run(['record', '--no-pack', '--', ...command], { env: { ...env, CUTRACE_OUTPUT: 'raw' } });
    return join(folder, 'raw');
  },
};

for (const [way, recorded] of Object.entries(ways)) {
  test.serial(`CUTRACE_OUTPUT and CUTRACE_ALL_CALLS work under ${way}`, async (t) => {
    const logsQueries = async (env) =>
      callsIn(await recorded(t, [APP], env)).some((call) => call.function === 'cuCtxGetDevice');
    t.deepEqual([await logsQueries({}), await logsQueries({ CUTRACE_ALL_CALLS: '1' })], [false, true]);
  });

  test.serial(`CUTRACE_MAX_SIZE works under ${way}`, async (t) => {
    const [file] = rawFilesIn(await recorded(t, [APP, 'much'], { CUTRACE_MAX_SIZE: '256K' }));
    t.true(readFileSync(file).length <= 256 << 10);
  });

  test.serial(`CUTRACE_NO_NVTX works under ${way}`, async (t) => {
    const programs = fileURLToPath(new URL('../stacks/programs/', import.meta.url));
    const ranges = compile(join(programs, 'ranges.c'), { flags: ['-isystem', join(programs, 'nvtx-lite')] });
    const hasRanges = async (env) => callsIn(await recorded(t, [ranges, 'forms'], env)).some((call) => call.ranges);
    t.deepEqual([await hasRanges({}), await hasRanges({ CUTRACE_NO_NVTX: '1' })], [true, false]);
  });
}

test.serial('record names its trace after the program', async (t) => {
  const { run, folder } = workplace(t);
  await run(['record', '--', APP]);
  t.true(existsSync(join(folder, 'app.cutrace')));
});

test.serial('CUTRACE_DEBUG prints the stack of an error', async (t) => {
  const hasStack = async (env) => /^\s+at /m.test((await cutrace(['explain', 'nonesuch'], { env })).stderr);
  t.deepEqual([await hasStack({}), await hasStack({ CUTRACE_DEBUG: '1' })], [false, true]);
});

test.serial('CUTRACE_NO_ADDON keeps the addon from being loaded', async (t) => {
  const script = `
    import { openTrace } from 'cutrace';
    [...openTrace(process.argv[1]).calls()];
    console.log(process.report.getReport().sharedObjects.some((path) => path.endsWith('.node')));`;
  const args = ['--input-type=module', '--eval', script, ...wordsOf('@python')];
  const loadsAddon = async (env) => JSON.parse((await execute(process.execPath, args, { cwd: HERE, env })).stdout);
  t.deepEqual([await loadsAddon({}), await loadsAddon({ CUTRACE_NO_ADDON: '1' })], [true, false]);
});

test.serial('FORCE_COLOR colours a pipe, unless NO_COLOR is set', async (t) => {
  const isColoured = async (env) => (await cutrace(wordsOf('check @python'), { env })).stdout.includes('\x1b[');
  const forced = { FORCE_COLOR: '1' };
  t.deepEqual([await isColoured(forced), await isColoured({ ...forced, NO_COLOR: '1' })], [true, false]);
});
