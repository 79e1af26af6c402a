// The recorder beside other things that live in a process: allocators, sanitizers, old glibc and NVIDIA's libraries.
//
// CUTRACE_TEST_SYSROOT names a folder whose lib64 holds glibc 2.28. CUTRACE_TEST_DRIVER names a folder with a real
// libcuda.so.1, for which no GPU is needed.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { recorderPath } from '../../dist/native/parts.js';
import { findProgram } from '../../dist/native/programs.js';
import { BY_RUNTIME } from '../../dist/trace/call.js';
import { folderWith } from '../helpers/folder.js';
import { compile, sanitizers, start, systemLibrary } from '../helpers/standin.js';
import { laneLengths, named, program, recorded } from './recording.js';

const { CUTRACE_TEST_SYSROOT: sysroot, CUTRACE_TEST_DRIVER: realDriver } = process.env;
const given = (condition) => (condition && !sanitizers ? test : test.skip);
const inspect = (...args) => execFileSync('readelf', ['-W', ...args, recorderPath()], { encoding: 'utf8' });
const matches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);
const busyLoader = () => [
  program('busy-loader'),
  compile({ code: '#include "standin.h"\nint run(void) { return cuMemFree(0); }' }, { shared: true }),
];

test('it needs only glibc, and nothing newer than 2.28', (t) => {
  const needed = matches(inspect('--dynamic'), /NEEDED.*\[(\w+)/g);
  const minors = matches(inspect('--version-info'), /Name: GLIBC_2\.(\d+)/g).map(Number);
  t.deepEqual(needed.filter((name) => name !== 'ld').sort(), ['libc', 'libdl', 'libpthread']);
  t.true(minors.length > 0 && Math.max(...minors) <= 28, `GLIBC_2.${Math.max(...minors)}`);
});

test("it uses neither the program's allocator nor dynamic TLS", (t) => {
  const imported = matches(inspect('--dyn-syms'), / UND (\w+)/g);
  const banned = /^(malloc|calloc|realloc|free|strdup|fopen|__tls_get_addr)$/;
  t.true(imported.includes('mmap'));
  t.deepEqual(
    imported.filter((name) => banned.test(name)),
    [],
  );
});

test('a program without CUDA is unaffected and leaves no file', async (t) => {
  const command = ['sh', '-c', 'ls /proc/self/fd | sort; exit 3'];
  const { stdout, stderr, files } = await recorded(t, command, { ending: { status: 3 } });
  t.deepEqual([stdout, stderr, files], [(await start(command).finished).stdout, '', []]);
});

test('libraries come and go on many threads while calls are recorded', async (t) => {
  t.is(named((await recorded(t, busyLoader())).calls, 'cuMemFree').length, 600);
});

const jemalloc = systemLibrary('libjemalloc.so.2');

for (const place of ['before', 'after']) {
  given(jemalloc)(`the same with jemalloc preloaded ${place} us`, async (t) => {
    const preload = (recorder) => (place === 'before' ? [jemalloc, recorder] : [recorder, jemalloc]);
    t.is(named((await recorded(t, busyLoader(), { preload })).calls, 'cuMemFree').length, 600);
  });
}

for (const [sanitizer, library] of Object.entries({ address: 'asan', thread: 'tsan' })) {
  for (const [linked, flags] of Object.entries({ shared: [], static: [`-static-lib${library}`] })) {
    given(systemLibrary(`lib${library}.so`))(
      `a program with the ${linked} ${sanitizer} sanitizer is recorded`,
      async (t) => {
        const binary = program('load', { flags: [`-fsanitize=${sanitizer}`, ...flags] });
        t.deepEqual(laneLengths((await recorded(t, [binary, 2, 500, 3])).process), [1500, 1500]);
      },
    );
  }
}

given(sysroot)('it records under glibc 2.28', async (t) => {
  const libraries = join(sysroot, 'lib64');
  const source = (path) => new URL(`../standin/${path}.c`, import.meta.url).pathname;
  const old = [`--sysroot=${sysroot}`, `-B${join(sysroot, 'usr/lib64')}`, `-L${libraries}`, `-Wl,-rpath,${libraries}`];
  const rest = ['contexts', 'memory', 'streams', 'kernels', 'resolver', 'diagnostics'].map((name) =>
    source(`driver/${name}`),
  );
  const driver = compile(source('driver/devices'), {
    link: [],
    shared: true,
    flags: [...rest, ...old, '-Wl,-Bsymbolic'],
  });
  const loader = `-Wl,--dynamic-linker=${join(libraries, 'ld-linux-x86-64.so.2')},--disable-new-dtags`;
  const binary = program('life', { link: [], flags: [driver, ...old, loader] });
  const { processes, process, calls } = await recorded(t, [binary, 'fork_under_load']);
  t.is(processes.length, 21);
  t.true(process.site(calls[0].site).native.some((frame) => frame.module.path.startsWith(libraries)));
});

for (const runtime of ['static', 'shared']) {
  given(realDriver && findProgram('nvcc'))(`NVIDIA's ${runtime} runtime is recorded on its real driver`, async (t) => {
    const [source, binary] = ['main.cu', 'main'].map((name) => join(folderWith(t), name));
    writeFileSync(source, '#include <cstdio>\nint main() { int count; printf("%d", cudaGetDeviceCount(&count)); }');
    execFileSync('nvcc', ['-cudart', runtime, source, '-o', binary]);
    const env = { LD_LIBRARY_PATH: `${realDriver}:${join(findProgram('nvcc'), '../../lib64')}` };
    const { stdout, calls } = await recorded(t, binary, { env });
    t.is(stdout, execFileSync(binary, { env, encoding: 'utf8' }));
    t.like(named(calls, 'cuInit')[0], { flags: BY_RUNTIME });
    t.is(named(calls, 'cuInit')[0].parent?.fn.name, runtime === 'shared' ? 'cudaGetDeviceCount' : undefined);
  });
}
