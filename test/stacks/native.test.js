import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { findProgram } from '../../dist/native/programs.js';
import { folderWith } from '../helpers/folder.js';
import { compile } from '../helpers/standin.js';
import { program, recordProbes } from './recording.js';

const MAX_FRAMES = 256;
const jemalloc = ['/usr/lib/x86_64-linux-gnu', '/usr/lib64'].map((at) => `${at}/libjemalloc.so.2`).find(existsSync);

const shapes = (flags = ['-O2'], compiler = 'cc') => compile(program('shapes.c'), { flags, compiler });
const plugin = (frame, ...flags) =>
  compile(program('plugin.c'), { shared: true, link: [], flags: ['-O2', `-DFRAME=${frame}`, ...flags] });

/** An interrupted frame is recorded one byte on, like a return address; glibc gives the instruction itself. */
async function agreesWithBacktrace(t, command, { interrupted = false, ...options } = {}) {
  const recording = await recordProbes(t, command, options);
  t.true(recording.printed.length > 0);
  for (const [number, ...expected] of recording.printed.map((line) => JSON.parse(line))) {
    const frames = recording.probes.get(number).native.map((frame) => [frame.module?.path ?? null, frame.offset]);
    const callers = frames.slice(1);
    const moved = callers.findIndex(([, offset], i) => offset === expected[i]?.[1] + 1);
    if (interrupted && moved >= 0) callers[moved][1]--;
    t.deepEqual(callers, expected.slice(0, MAX_FRAMES - 1));
  }
  return recording;
}

const builds = [
  ['cc', '-O0'],
  ['cc', '-O2'],
  ['cc', '-O2', '-s', '-no-pie', '-fno-omit-frame-pointer'],
  ['cc', '-O2', '-Wl,-z,max-page-size=0x200000'],
  ['clang', '-O2'],
];
const plainShapes = ['repeated', 'variable_frames', 'realigned', 'deep', 'too_deep', 'growth', 'through_libc'];

for (const [compiler, ...flags] of builds) {
  (findProgram(compiler) ? test : test.skip)(`agrees with backtrace: ${compiler} ${flags.join(' ')}`, async (t) => {
    const binary = shapes(flags, compiler);
    for (const shape of [...plainShapes, 'coroutine', 'forked']) await agreesWithBacktrace(t, [binary, shape]);
    for (const shape of ['in_signal', 'alternate_stack', 'threads']) {
      await agreesWithBacktrace(t, [binary, shape], { interrupted: true });
    }
  });
}

test('a repeated stack has one site', async (t) => {
  const { probes } = await recordProbes(t, [shapes(['-O0']), 'repeated']);
  t.deepEqual(
    [...probes.values()].map(({ call }) => call.site),
    [1, 2, 1, 2, 1, 2, 1, 2],
  );
});

test('works on the smallest stack that a thread can have', async (t) => {
  const { probes } = await recordProbes(t, [shapes(), 'small_stack']);
  t.true(probes.get(1).native.length >= 3);
});

test('a frame with a wrong description, or none, ends the walk', async (t) => {
  const binary = shapes();
  const { probes } = await recordProbes(t, [binary, 'wrong_descriptions']);
  t.is(probes.size, 18);
  for (const { native } of probes.values()) {
    t.deepEqual(
      native.map((frame) => frame.module.path),
      [binary, binary],
    );
  }
});

const reload = () => compile(program('reload.c'), { flags: ['-O2'] });

test('follows another library at the address of an unloaded one', async (t) => {
  await agreesWithBacktrace(t, [reload(), 1, 6, plugin(256), plugin(1024)]);
});

test('is right while other threads load and unload libraries', async (t) => {
  await agreesWithBacktrace(t, [reload(), 4, 100, ...[256, 512, 1024, 2048, 4096].map((frame) => plugin(frame))]);
});

(jemalloc ? test : test.skip)('is right under jemalloc while libraries come and go', async (t) => {
  const command = [reload(), 4, 100, plugin(256), plugin(512), plugin(1024)];
  await agreesWithBacktrace(t, command, { preload: (recorder) => [jemalloc, recorder] });
  await agreesWithBacktrace(t, command, { preload: (recorder) => [recorder, jemalloc] });
});

test('works with a glibc that lacks _dl_find_object', async (t) => {
  const code = 'void *dlvsym(void *handle, const char *name, const char *version) { return 0; }';
  const older = compile({ code }, { shared: true, link: [] });
  const command = [reload(), 4, 20, plugin(256), plugin(512)];
  await agreesWithBacktrace(t, command, { preload: (recorder) => [older, recorder] });
});

test('a module has its real path and its build id', async (t) => {
  const library = plugin(256, '-Wl,--build-id=0x0123456789abcdef');
  const cwd = folderWith(t);
  symlinkSync(library, join(cwd, 'link.so'));
  const { probes } = await recordProbes(t, [reload(), 1, 1, './link.so'], { cwd });
  t.like(probes.get(1).native[1].module, { path: library, buildId: '0123456789abcdef' });
});
