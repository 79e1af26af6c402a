import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { findProgram } from '../../dist/native/programs.js';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';
import { folderWith } from '../helpers/folder.js';
import { compile, record, sanitizers, start, systemLibrary } from '../helpers/standin.js';
import { program } from './recording.js';

const source = new URL('programs/crashes.cpp', import.meta.url);
const crashes = () => compile(source, { flags: ['-std=c++17', '-Wno-error'] });
const lines = readFileSync(source, 'utf8').split('\n');
const lineOf = (name) => lines.findIndex((line) => line.split('  // ')[1]?.split(' ').includes(name)) + 1;

/** A sanitizer has handlers of its own. */
const unsanitized = sanitizers ? test.skip : test;

/** Runs a command bare and recorded, which must end alike, and gives the errors and warnings. */
async function alarmsOf(t, command, { env = {}, tidy = (text) => text } = {}) {
  const cwd = folderWith(t);
  const [bare, run] = await Promise.all([start(command, { env, cwd }).finished, record(t, command, { env, cwd })]);
  const outcome = ({ status, signal, stdout }) => ({ status, signal, stdout: tidy(stdout) });
  t.deepEqual(outcome(run), outcome(bare), run.stderr);
  const { findings, summary } = await check(openTrace(run.files));
  return { ...run, summary, alarms: findings.filter(({ severity }) => severity !== 'note') };
}

const CRASHES = {
  null: ['SIGSEGV', /the host (writes to|touches) 0x0, through a null pointer/],
  thread: ['SIGSEGV', /null pointer/],
  child: ['SIGSEGV', /null pointer/],
  crowd: ['SIGSEGV', /null pointer/],
  waiting: ['SIGSEGV', /null pointer/],
  restored: ['SIGSEGV', /null pointer/],
  relay: ['SIGSEGV', /null pointer/],
  'late-relay': ['SIGSEGV', /null pointer/],
  overflow: ['SIGSEGV', /stack overflowed/],
  'thread-overflow': ['SIGSEGV', /stack overflowed/],
  jump: ['SIGSEGV', /jumps to 0x0/],
  wild: ['SIGSEGV', /an address that is not known/],
  bus: ['SIGBUS', /not in or beside any memory/],
  divide: ['SIGFPE', /division by zero/],
  trap: ['SIGILL', /crashed with SIGILL/],
  abort: ['SIGABRT', /^The process aborted\.$/],
  assert: ['SIGABRT', /failed assertion: .*zero > 0/],
  throw: ['SIGABRT', /on an uncaught std::out_of_range\.$/],
  delete: ['SIGSEGV', /free or delete is given 1 MiB of pinned host memory/, ['created']],
  free: ['SIGABRT', /free or delete is given .*1 MiB of pinned host memory/, ['created']],
  'free-after-data': ['SIGABRT', /free or delete is given 1 MiB of pinned host memory/, ['created']],
  before: ['SIGSEGV', /100 B before the start of 1 MiB of pinned/, ['created']],
  dead: ['SIGSEGV', /in 1 MiB of pinned host memory that was freed/, ['destroyed', 'created']],
};

for (const [name, [signal, message, roles = []]] of Object.entries(CRASHES)) {
  unsanitized(`${name}: the crash takes its course, and is the one finding`, async (t) => {
    const { alarms, summary } = await alarmsOf(t, [crashes(), name]);
    t.deepEqual(
      alarms.map(({ rule, call }) => [rule, call.domain, call.function, call.location.line]),
      [['host-crash', 'host', signal, lineOf(name)]],
    );
    t.regex(alarms[0].message, message);
    t.deepEqual(
      alarms[0].related.map(({ role }) => role),
      roles,
    );
    t.true(summary.endings.some((ending) => ending.signal === signal));
  });
}

unsanitized('a fault that a handler answers with an abort is reported as the fault', async (t) => {
  const { alarms, signal } = await alarmsOf(t, [crashes(), 'answered']);
  t.is(signal, 'SIGABRT');
  t.like(alarms, [{ call: { function: 'SIGSEGV', location: { line: lineOf('answered') } } }]);
});

unsanitized("a watchdog's abort leaves word of where the main thread had been waiting", async (t) => {
  const { files, alarms } = await alarmsOf(t, [crashes(), 'watchdog']);
  t.like(alarms, [{ rule: 'host-crash' }]);
  const { findings } = await check(openTrace(files));
  t.is(findings.find(({ rule }) => rule === 'unfinished-call').call.location.line, lineOf('watchdog'));
});

unsanitized('a crash inside a call stays with the finding about that call', async (t) => {
  const { alarms } = await alarmsOf(t, [crashes(), 'inside']);
  t.like(alarms, [{ call: { function: 'cuMemcpyHtoD', location: { line: lineOf('inside') } } }]);
  t.is(alarms.length, 1);
});

unsanitized('an abort after a failed call is a consequence of that', async (t) => {
  const { alarms } = await alarmsOf(t, [crashes(), 'checked']);
  t.deepEqual(
    alarms.map(({ rule, related }) => [rule, related.at(-1).role, related.at(-1).call.function]),
    [['free-unknown-pointer', 'consequence', 'SIGABRT']],
  );
});

unsanitized('an abort makes an error of the failure that it answers, but not of one long before', async (t) => {
  const outline = async (name) =>
    (await alarmsOf(t, [crashes(), name])).alarms.map(({ rule, severity }) => `${severity} ${rule}`).sort();
  t.deepEqual(await outline('refused'), ['error api-error']);
  t.deepEqual(await outline('coped'), ['error host-crash', 'warning api-error']);
});

for (const [name, env] of [['handlers'], ['early-handler'], ['sent'], ['null', { CUTRACE_WITHOUT: 'crashes' }]]) {
  unsanitized(`${name}${env ? ' without crashes' : ''}: the program runs as bare, and nothing is noted`, async (t) => {
    t.deepEqual((await alarmsOf(t, [crashes(), name], { env })).alarms, []);
  });
}

unsanitized("a crash takes its course though another thread keeps the loader's lock", async (t) => {
  t.is((await alarmsOf(t, [crashes(), 'locked'])).signal, 'SIGSEGV');
});

unsanitized('a window ends with the crash', async (t) => {
  const { alarms } = await alarmsOf(t, [crashes(), 'delete'], { env: { CUTRACE_KEEP: '128K' } });
  t.like(alarms, [{ rule: 'host-crash' }]);
});

for (const name of ['null', 'wild', 'jump', 'abort', 'divide']) {
  unsanitized(`${name}: the fatal signal has the siginfo and the instruction that it has bare`, async (t) => {
    const { status, stdout } = await alarmsOf(t, [program('last-signal', { link: [] }), crashes(), name]);
    if (status !== 77) t.regex(stdout, /^signal \d+, code/);
  });
}

(systemLibrary('libasan.so') ? unsanitized : test.skip)("AddressSanitizer's report of a crash stays", async (t) => {
  const command = [compile(source, { flags: ['-std=c++17', '-Wno-error', '-fsanitize=address'] }), 'null'];
  const { stderr } = await alarmsOf(t, command, { env: { ASAN_OPTIONS: 'verify_asan_link_order=0' } });
  t.regex(stderr, /AddressSanitizer: SEGV.*write_null/s);
});

const python = findProgram('python3');
const SCRIPT = `import ctypes
ctypes.CDLL("libcuda.so.1").cuInit(0)
ctypes.cast(8, ctypes.py_object).value`;

for (const options of [[], ['-X', 'faulthandler']]) {
  (python ? unsanitized : test.skip)(`a crash in Python has its line ${options.join(' ')}`, async (t) => {
    const { alarms, stderr } = await alarmsOf(t, [python, ...options, '-c', SCRIPT]);
    t.like(alarms, [{ rule: 'host-crash', call: { location: { file: '<string>', line: 3 } } }]);
    t.regex(alarms[0].message, /0x8, through a null pointer/);
    t.is(stderr.includes('Fatal Python error: Segmentation fault'), options.length > 0);
  });
}

const javac = findProgram('javac');

(javac ? unsanitized : test.skip)('a JVM runs and crashes as bare', async (t) => {
  const classes = folderWith(t);
  execFileSync(javac, ['-d', classes, fileURLToPath(new URL('programs/jvm/Guest.java', import.meta.url))]);
  const java = join(realpathSync(javac), '../java');
  const command = [java, '-Xcheck:jni', '-cp', classes, 'Guest', program('jvm/guest', { shared: true })];
  const healthy = await alarmsOf(t, command);
  t.like(healthy, { status: 0, stdout: 'result 0, caught 11\n', alarms: [] });

  const tidy = (text) => /# {2}SIGSEGV.*\[libguest\.so\+\w+\]/s.exec(text)?.[0].replace(/(pc|[pt]id)=\w+/g, '');
  const crashed = await alarmsOf(t, [...command, 'crash'], { tidy });
  t.truthy(tidy(crashed.stdout));
  t.like(crashed.alarms, [{ call: { function: 'SIGSEGV', location: { function: 'Java_Guest_crash' } } }]);

  // With libjsig, sigaction tells of the handler to which the JVM would pass a signal on, and not of its own.
  const jsig = join(java, '../../lib/libjsig.so');
  if (!existsSync(jsig)) return;
  const chained = await record(t, [...command, 'crash'], { cwd: classes, preload: (path) => [path, jsig] });
  t.truthy(tidy(chained.stdout));
});
