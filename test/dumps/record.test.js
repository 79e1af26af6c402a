// `record --gpu-dump` with the real recorder, on the stand-in driver, which writes a copy of a real dump.
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { callsOf } from '../helpers/build-trace.js';
import { compile } from '../helpers/standin.js';
import { workplace } from '../record/cli.js';
import { adoptedDump, fileWith } from './dumps.js';

const DEBUGGER = compile(new URL('programs/cudadebugger.c', import.meta.url), { shared: true });
const DUMPED = compile(new URL('programs/dumped.c', import.meta.url), { flags: [DEBUGGER] });
const [FAULTS, HANGS, HARMLESS] = ['stray_in_a_loop', 'spin_in_a_while', 'does_nothing_ok'];
const ABORTED = 134;

/** Without marks, only the dump can tell the launches apart. */
async function record(t, dump, { options = ['-o', 'run.cutrace'], args = [FAULTS], env, marks } = {}) {
  const place = workplace(t);
  const flags = ['--gpu-dump', ...(marks ? [] : ['--without', 'marks']), ...options];
  const ended = await place.run(['record', ...flags, '--', DUMPED, ...args], {
    env: { ...(dump && { STANDIN_DUMP: fileWith(t, dump) }), ...env },
  });
  const dumps = readdirSync(place.folder).filter((name) => name.endsWith('.cudacore'));
  return { ...place, ...ended, dumps };
}

async function errorIn(t, processes) {
  const errors = (await check({ processes })).findings.filter(({ severity }) => severity === 'error');
  t.is(errors.length, 1);
  return errors[0];
}

async function assertNamed(t, process, rule = 'context-poisoned') {
  const finding = await errorIn(t, [process]);
  const launches = callsOf(process).filter(({ kernel }) => kernel);
  t.like(finding, { rule, candidateCount: 1 });
  t.is(finding.related[0].call.index, launches.at(172 - 300).index);
  return finding;
}

test('the launch is named, the dump is put beside the trace, and the trace does not need it', async (t) => {
  const dump = adoptedDump(t, 'address', FAULTS);
  const { status, stderr, dumps, folder, temporary, processes } = await record(t, dump);
  const [{ info }] = processes('run.cutrace');
  t.is(status, ABORTED);
  t.deepEqual(dumps, [`run.${info.pid}.cudacore`]);
  t.true(stderr.includes(dumps[0]));
  t.like(statSync(join(folder, dumps[0])), { size: dump.length, mode: 0o100600 });
  t.deepEqual(readdirSync(temporary), []);

  rmSync(join(folder, dumps[0]));
  const { message, hint } = await assertNamed(t, processes('run.cutrace')[0]);
  t.regex(message, /^Kernel stray_in_a_loop at dumped.c:\d+ faulted. It accessed an illegal address at faults.cu:25,/);
  t.regex(message, /stopped the process for a GPU dump during cuCtxSynchronize.$/);
  t.true(hint.includes(`target cudacore ${dumps[0]}`));
});

test('raw files that are moved with their dump are read, and packed, with it', async (t) => {
  const options = ['--no-pack', '--raw-dir', 'raw'];
  const { folder, processes, run } = await record(t, adoptedDump(t, 'address', FAULTS), { options });
  renameSync(join(folder, 'raw'), join(folder, 'moved'));
  await assertNamed(t, processes('moved')[0]);
  t.regex((await run(['pack', 'moved', '-o', 'run.cutrace'])).stderr, /the GPU dump of pid \d+ is moved\//);
  rmSync(join(folder, 'moved'), { recursive: true });
  await assertNamed(t, processes('run.cutrace')[0]);
});

test('a dump stays where CUDA_COREDUMP_FILE puts it', async (t) => {
  const env = { CUDA_COREDUMP_FILE: 'own.core' };
  const { dumps, folder, processes } = await record(t, adoptedDump(t, 'address', FAULTS), { env });
  t.deepEqual(dumps, []);
  t.true(existsSync(join(folder, 'own.core')));
  await assertNamed(t, processes('run.cutrace')[0]);
});

test('--anonymize covers what the trace keeps of a dump, and says that the dump is not covered', async (t) => {
  const options = ['-o', 'run.cutrace', '--anonymize'];
  const { stderr, processes } = await record(t, adoptedDump(t, 'address', FAULTS), { options });
  t.regex(stderr, /--anonymize does not cover .*\.cudacore/);
  const { gpuDump } = processes('run.cutrace')[0];
  t.is(gpuDump.grids[0].source[0].file, 'faults.cu');
  t.false(JSON.stringify(gpuDump).includes('/'));
});

test('--only-on-failure and --keep keep the dump of a fault, and nothing of a success', async (t) => {
  const options = ['-o', 'run.cutrace', '--only-on-failure', '--keep', '1M', '--hang-timeout', '60'];
  const failed = await record(t, adoptedDump(t, 'address', FAULTS), { options });
  t.is(failed.dumps.length, 1);
  await assertNamed(t, failed.processes('run.cutrace')[0]);

  const { status, stderr, folder, temporary } = await record(t, undefined, { options, args: [HARMLESS] });
  t.is(status, 0);
  t.notRegex(stderr, /dump/i);
  t.deepEqual([readdirSync(folder), readdirSync(temporary)], [['tmp'], []]);
});

test('a kernel whose launch the trace lacks is named, and no other is blamed', async (t) => {
  const { processes } = await record(t, adoptedDump(t, 'address', HARMLESS));
  const { message, related } = await errorIn(t, processes('run.cutrace'));
  t.regex(message, /Kernel does_nothing_ok, whose launch is not in the trace, accessed an illegal address/);
  t.deepEqual(related, []);
});

for (const size of [0, 10, 70_000, -100]) {
  test(`a dump that is cut at ${size} bytes leaves the fault, with the candidates of marks`, async (t) => {
    const cut = adoptedDump(t, 'address', FAULTS).subarray(0, size);
    const { stderr, dumps, processes } = await record(t, cut, { marks: true });
    t.regex(stderr, /warning: pid \d+: the GPU dump .* is cut short or damaged/);
    t.is(dumps.length, 1);
    const { rule, message, candidateCount } = await errorIn(t, processes('run.cutrace'));
    t.is(rule, 'context-poisoned');
    t.regex(message, /is cut short or damaged/);
    t.true(candidateCount > 0 && candidateCount < 300);
  });
}

const unusable = {
  'of another context': [
    (t) => adoptedDump(t, 'address', FAULTS, { context: '\x10\x20\x30\0\0\0\0\0' }),
    /another process's/,
  ],
  'of an earlier run': [(t) => adoptedDump(t, 'address', FAULTS, { time: Date.now() - 60_000 }), /another process's/],
  'that is a program': [() => readFileSync(DUMPED), /is not a core dump of CUDA's/],
  'that was never written': [() => undefined, /no GPU dump was found/],
};
for (const [name, [make, warning]] of Object.entries(unusable)) {
  test(`a dump ${name} gets a warning, blames no kernel and loses no call`, async (t) => {
    const { status, stderr, processes } = await record(t, make(t));
    t.is(status, ABORTED);
    t.regex(stderr, warning);
    const [process] = processes('run.cutrace');
    t.is(callsOf(process).filter(({ kernel }) => kernel).length, 300);
    t.regex((await errorIn(t, [process])).message, /SIGABRT/);
  });
}

test('a dump that the driver began and never wrote still shows that a kernel faulted', async (t) => {
  const { stderr, processes } = await record(t, undefined, { env: { LATE_DEBUGGER: '1' } });
  t.regex(stderr, /the driver began a GPU dump, but SIGABRT ended the process without one/);
  t.like(await errorIn(t, processes('run.cutrace')), { rule: 'context-poisoned', candidateCount: 300 });
});

test('so does one that a launcher cut off before there was a file', async (t) => {
  const { stderr, processes } = await record(t, undefined, { env: { LATE_DEBUGGER: 'killed' } });
  t.regex(stderr, /the driver began a GPU dump, but SIGKILL ended the process without one/);
  t.like(await errorIn(t, processes('run.cutrace')), { rule: 'context-poisoned', candidateCount: 300 });
});

test("so does one whose place another process's dump has taken", async (t) => {
  const foreign = adoptedDump(t, 'address', FAULTS, { context: '\x10\x20\x30\0\0\0\0\0' });
  const env = { LATE_DEBUGGER: '1', CUDA_COREDUMP_FILE: fileWith(t, foreign) };
  const { processes } = await record(t, undefined, { env });
  const finding = await errorIn(t, processes('run.cutrace'));
  t.like(finding, { rule: 'context-poisoned', candidateCount: 300 });
  t.regex(finding.message, /is another process's/);
});

test("a killed process did not fault for another's cut dump, in a file that they share", async (t) => {
  const shared = fileWith(t, adoptedDump(t, 'address', FAULTS).subarray(0, 70_000));
  utimesSync(shared, new Date(), new Date(Date.now() + 600_000));
  const env = { CUDA_COREDUMP_FILE: shared, KILLED: '1' };
  const { processes } = await record(t, undefined, { args: [HARMLESS], env });
  const { findings } = await check({ processes: processes('run.cutrace') });
  t.false(findings.some(({ rule }) => rule === 'context-poisoned'));
});

test('a dump is passed over among traces, and is said to be one when it is given alone', async (t) => {
  const { dumps, run } = await record(t, adoptedDump(t, 'address', FAULTS));
  const both = await run(['check', '--format', 'json', 'run.cutrace', ...dumps]);
  t.true(JSON.parse(both.stdout).summary.complete);
  t.regex((await run(['check', ...dumps])).stderr, /is a GPU dump, which is for cuda-gdb; give the trace/);
});

test('the program is kept out of the driver once that has begun to dump', async (t) => {
  const { status, processes } = await record(t, undefined, { args: [HARMLESS], env: { LATE_DEBUGGER: '1' } });
  t.is(status, ABORTED);
  t.false(callsOf(processes('run.cutrace')[0]).some(({ fn }) => fn.name === 'cuCtxSynchronize'));
});

test('in a hang each worker is dumped, while their launcher is stopped', async (t) => {
  const options = ['-o', 'run.cutrace', '--hang-timeout', '3'];
  const ended = await record(t, adoptedDump(t, 'hang', HANGS), { options, args: [HANGS, 'launcher'] });
  t.is(ended.stdout, '');
  t.is(ended.dumps.length, 2);
  t.notRegex(ended.stderr, /warning: pid/);
  t.deepEqual(readdirSync(ended.temporary), []);
  const workers = ended.processes('run.cutrace').filter(({ gpuDump }) => gpuDump.state === 'read');
  t.is(workers.length, 2);
  for (const worker of workers) {
    t.is(worker.ending.kind, 'timeout');
    const { message, hint } = await assertNamed(t, worker, 'unfinished-call');
    t.regex(message, /waiting for kernel spin_in_a_while at dumped.c:\d+/);
    t.regex(hint, /The GPU dump shows 1 kernel running: kernel spin_in_a_while at faults.cu:\d+/);
  }
});
