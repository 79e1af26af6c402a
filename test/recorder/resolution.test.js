// Every way of reaching the driver is recorded, once, and finds what it would have found without the recorder.
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { entryPoints } from '../../dist/api/table.js';
import { BY_RUNTIME } from '../../dist/trace/call.js';
import { folderWith } from '../helpers/folder.js';
import { compile, sanitizers, standinFolder, start } from '../helpers/standin.js';
import { countOf, named, program, recorded, symbolsOf } from './recording.js';

// A sanitizer refuses deep binding, loses the caller of dlopen, and calls dlsym before simple hooks can work.
const unsanitized = sanitizers ? test.skip : test;
const lookups = (t, way) => recorded(t, [program('lookups', { link: [] }), way]);
const inHost = (t, args) => recorded(t, [program('plugin-host', { link: [] }), ...args]);
const plugin = (code, options) =>
  compile({ code: `#include <dlfcn.h>\n#include "standin_runtime.h"\n${code}` }, { shared: true, ...options });

for (const [runtime, parent] of [
  ['staticRuntime', undefined],
  ['runtime12', 'cudaMalloc'],
  ['runtime13', 'cudaMalloc'],
]) {
  test(`${runtime}: its driver calls are marked as its own, and those that it looks up for the program are not`, async (t) => {
    const { calls } = await recorded(t, program('runtime-user', { link: [runtime] }));
    const summary = (name) => named(calls, name).map((call) => [call.flags, call.parent?.fn.name]);
    t.deepEqual(summary('cuInit'), [[BY_RUNTIME, parent]]);
    t.deepEqual(summary('cuMemAlloc'), [[BY_RUNTIME, parent]]);
    t.deepEqual(summary('cuMemFree'), [[0, undefined]]);
  });
}

test('a resolver that came from a resolver gives recorded functions, and its failures are kept', async (t) => {
  t.deepEqual(symbolsOf((await lookups(t, 'resolvers')).calls), ['cuInit']);
});

test('per-thread and legacy variants stay apart', async (t) => {
  const { calls } = await lookups(t, 'per-thread');
  const perThread = named(calls, 'cuStreamSynchronize').map((call) => call.fn.perThreadStream);
  t.deepEqual(perThread, [false, true, false, true]);
});

test("a newer driver's functions and signatures are forwarded untouched and counted by name", async (t) => {
  const { process, calls } = await lookups(t, 'future');
  t.is(countOf(process, 'cuFutureSum'), 2);
  t.is(countOf(process, 'cuMemFree_v9'), 1);
  t.true(process.functions.find((fn) => fn.symbol === 'cuMemFree_v9').unknown);
  t.deepEqual(named(calls, 'cuMemFree'), []);
});

test('export tables are handed over as they are', async (t) => {
  t.deepEqual(symbolsOf((await lookups(t, 'export-table')).calls), ['cuGetExportTable']);
});

test('names that the driver lacks stay missing, with their dlerror, and looking creates no file', async (t) => {
  t.deepEqual((await lookups(t, 'missing-names')).files, []);
});

test('lookups in the global scope are recorded', async (t) => {
  const { process, calls } = await lookups(t, 'global-scope');
  t.is(named(calls, 'cuInit').length + countOf(process, 'cuInit'), 3);
});

/** A driver with a distinct function for each row of the table, which fails with the row's number. */
function everyRow(rows, linkage) {
  const functions = rows.map((row, i) => `${linkage} int ${row.symbol}(void) { return ${10_000 + i}; }`);
  const table = rows.map((row) => `{"${row.name}", ${row.since}, ${row.perThreadStream ? 2 : 0}, ${row.symbol}}`);
  return `#include <string.h>
    ${functions.join('\n')}
    const struct { const char *name; int since, flags; void *function; } rows[] = {${table.join()}, {0}};
    int cuGetProcAddress(const char *name, void **function, int version, unsigned long flags) {
      int i = 0;
      while (strcmp(rows[i].name, name) || rows[i].since != version || rows[i].flags != flags) i++;
      *function = rows[i].function;
      return 0;
    }`;
}

for (const [kind, linkage] of Object.entries({ exported: '', unexported: 'static' })) {
  test(`every name, version and variant gets its own signature when the driver returns ${kind} functions`, async (t) => {
    const key = (row) => `${row.name} ${row.since} ${row.perThreadStream}`;
    const resolvable = entryPoints.filter((row) => row.since > 0 && row.name !== 'cuGetProcAddress');
    const rows = resolvable.filter((row) => resolvable.filter((other) => key(other) === key(row)).length === 1);
    const driver = compile({ code: everyRow(rows, linkage) }, { link: [], shared: true, flags: ['-Wl,-Bsymbolic'] });
    const code = `
      extern const struct { const char *name; int since, flags; void *function; } rows[${rows.length + 1}];
      int cuGetProcAddress(const char *, void **, int, unsigned long);
      int main(void) {
        for (int i = 0; rows[i].name; i++) {
          int (*function)(${Array(24).fill('long').join()});
          cuGetProcAddress(rows[i].name, (void **)&function, rows[i].since, rows[i].flags);
          if (function(${Array(24).fill(0).join()}) != 10000 + i) return 1;
        }
      }`;
    const { calls } = await recorded(t, compile({ code }, { link: [], flags: [driver] }));
    t.true(rows.length > 600);
    t.deepEqual(
      calls.map((call) => [call.fn.symbol, call.result]),
      rows.map((row, i) => [row.symbol, 10_000 + i]),
    );
  });
}

test('a program without CUDA finds none, gets an error from a weak reference, and leaves no file', async (t) => {
  const code = `#include <dlfcn.h>
    #include "check.h"
    #pragma weak cuInit
    int main(void) {
      void *handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(0, RTLD_NOW)};
      const char *names[] = {"cuInit", "cuGetProcAddress_v2", "cudaMalloc"};
      for (int i = 0; i < 9; i++) CHECK(!dlsym(handles[i / 3], names[i % 3]) && dlerror());
      CHECK(!cuInit || cuInit(0) != CUDA_SUCCESS);
    }`;
  t.like(await recorded(t, compile({ code }, { link: [] })), { files: { length: 0 }, stderr: '' });
});

const reportsVersion = 'int run(void) { int version; cudaRuntimeGetVersion(&version); return version; }';

test('two major versions of the runtime each get their own calls', async (t) => {
  const plugins = ['runtime12', 'runtime13'].map((runtime) => plugin(reportsVersion, { link: [runtime] }));
  const { stdout, process } = await inHost(t, plugins);
  t.is(stdout, '12000\n13000\n');
  t.is(process.functions.filter((fn) => fn.name === 'cudaRuntimeGetVersion').length, 2);
});

test('renamed copies of one runtime each get the calls of their own plugin', async (t) => {
  const script = join(folderWith(t, { map: 'libcudart.so.13 { global: cuda*; };' }), 'map');
  const plugins = [1, 2].map((copy) => {
    const folder = folderWith(t);
    const soname = `libcudart-${copy}.so.13`;
    const code = `int cudaRuntimeGetVersion(int *version) { *version = ${copy}; return 0; }`;
    const flags = [`-Wl,-soname,${soname},--version-script=${script}`];
    copyFileSync(compile({ code }, { link: [], shared: true, flags }), join(folder, soname));
    return plugin(reportsVersion, { link: [], flags: [join(folder, soname), `-Wl,-rpath,${folder}`] });
  });
  t.is((await inHost(t, [...plugins, ...plugins])).stdout, '1\n2\n1\n2\n');
});

test('runtime functions that are looked up by name are recorded', async (t) => {
  const code = `int run(void) {
    return ((int (*)(void))dlsym(dlopen("libcudart.so.12", RTLD_NOW), "cudaDeviceSynchronize"))();
  }`;
  const { calls } = await inHost(t, [plugin(code, { link: [] })]);
  t.is(named(calls, 'cuCtxSynchronize')[0].parent.fn.name, 'cudaDeviceSynchronize');
});

const initialises = 'int run(void) { CUcontext context; return cuInit(0) + cuCtxCreate(&context, 0, 0, 0); }';

test('a plugin that alone links the driver can be unloaded and loaded again', async (t) => {
  const { stdout, calls } = await inHost(t, [plugin(initialises), '+unload', plugin(initialises)]);
  t.is(stdout, '0\n0\n');
  t.is(named(calls, 'cuCtxCreate').length, 2);
});

test("a plugin's private stub does not get another plugin's calls", async (t) => {
  const stub = plugin('int cuInit(unsigned flags) { return 34; }\nint run(void) { return 0; }', { link: [] });
  t.is((await inHost(t, [stub, plugin(initialises)])).stdout, '0\n0\n');
});

const fromConstructor = `static CUresult (*const create)(CUcontext *, void *, unsigned, CUdevice) = cuCtxCreate;
  __attribute__((constructor)) static void start(void) { cuInit(0); }
  int run(void) { CUcontext context; return create(&context, 0, 0, 0) + cuCtxSynchronize(); }`;

for (const [binding, options, flags] of [
  ['at once', [], []],
  ['lazily', ['+lazy'], ['-Wl,-z,lazy']],
  ['in read-only memory', [], ['-fno-plt', '-Wl,-z,now,-z,relro']],
]) {
  unsanitized(
    `a deep-bound plugin is recorded from its constructor on, each time, when bound ${binding}`,
    async (t) => {
      const library = plugin(fromConstructor, { flags });
      const { stdout, calls, process } = await inHost(t, ['+deep', ...options, library, '+unload', library]);
      t.deepEqual([stdout, process.losses], ['0\n0\n', []]);
      t.deepEqual(symbolsOf(calls), Array(2).fill(['cuInit', 'cuCtxCreate_v4', 'cuCtxSynchronize']).flat());
    },
  );
}

const synchronises = 'int run(void) { return cudaDeviceSynchronize(); }';

for (const runtime of ['staticRuntime', 'runtime12', 'runtime13']) {
  unsanitized(`a deep-bound plugin's ${runtime} is recorded`, async (t) => {
    const { calls } = await inHost(t, ['+deep', '+lazy', plugin(synchronises, { link: [runtime] })]);
    const parent = runtime === 'staticRuntime' ? undefined : 'cudaDeviceSynchronize';
    t.deepEqual(
      named(calls, 'cuCtxSynchronize').map((call) => [call.flags, call.parent?.fn.name]),
      [[BY_RUNTIME, parent]],
    );
  });
}

unsanitized('a deep-bound plugin still gets the functions of its own dependencies first', async (t) => {
  const own = plugin('int cuInit(unsigned flags) { return 34; }', { link: [] });
  const host = program('plugin-host', { flags: ['-Wl,--no-as-needed', join(standinFolder(), 'libcuda.so.1')] });
  const library = plugin('int run(void) { return cuInit(0); }', { link: [], flags: [own] });
  const { stdout, calls } = await recorded(t, [host, '+deep', '+lazy', library]);
  t.deepEqual([stdout, calls.map(({ result }) => result)], ['34\n', [34]]);
});

for (const [way, options, flags] of [
  ['dlmopen', ['+apart'], []],
  ['RTLD_DEEPBIND', ['+deep'], ['-rdynamic', '-DPROFILED']],
]) {
  const inOtherHost = (t, library) => recorded(t, [program('plugin-host', { link: [], flags }), ...options, library]);

  unsanitized(`a plugin that ${way} keeps from the recorder is named, if it may use CUDA`, async (t) => {
    for (const library of [plugin(initialises), plugin(synchronises, { link: ['staticRuntime'] })]) {
      const { stdout, process } = await inOtherHost(t, library);
      t.is(stdout, '0\n');
      t.deepEqual(
        process.losses.map(({ reason }) => reason),
        [`libprogram.so was opened with ${way}, and its calls pass the recorder by`],
      );
    }
    t.like(await inOtherHost(t, plugin('int run(void) { return 1; }', { link: [] })), {
      stdout: '1\n',
      files: { length: 0 },
    });
  });
}

unsanitized("a plugin's lookups keep its own scope and search path", async (t) => {
  const folder = folderWith(t);
  const library = (code, name, flags = []) => {
    copyFileSync(plugin(code, { link: [], flags }), join(folder, name));
    return join(folder, name);
  };
  library('int sibling;', 'libsibling.so');
  library('int cuNeighbour(void) { return 1; }\nint neighbour(void) { return 2; }', 'libneeded.so');
  const code = `int run(void) {
    int found = !!dlopen("libsibling.so", RTLD_NOW);
    for (int i = 0; i < 4; i++) found += !!dlsym(i & 1 ? RTLD_NEXT : RTLD_DEFAULT, i & 2 ? "cuNeighbour" : "neighbour");
    return found;
  }`;
  const flags = [`-L${folder}`, '-Wl,--no-as-needed,-rpath,$ORIGIN', '-lneeded'];
  const path = library(code, 'libplugin.so', flags);
  for (const options of [[], ['+deep']])
    t.like(await inHost(t, [...options, path]), { stdout: '5\n', files: { length: 0 } });
});

test('a constructor may look up and call the driver, before the recorder has started or while it loads', async (t) => {
  const early = plugin(
    `static int result;
    __attribute__((constructor)) static void start(void) {
      result = ((int (*)(unsigned))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(0);
    }
    int run(void) { return result; }`,
    { link: [] },
  );
  const linked = compile({ code: 'int run(void);\nint main(void) { return run(); }' }, { link: [], flags: [early] });
  t.deepEqual(symbolsOf((await recorded(t, linked)).calls), ['cuInit']);
  t.deepEqual(symbolsOf((await inHost(t, [early])).calls), ['cuInit']);
});

test('callers of the old dlsym are hooked too', async (t) => {
  const code = `__asm__(".symver dlsym,dlsym@GLIBC_2.2.5");
    int run(void) { return ((int (*)(unsigned))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(0); }`;
  t.deepEqual(symbolsOf((await inHost(t, [plugin(code, { link: [] })])).calls), ['cuInit']);
});

const linkedInit = { code: '#include "standin.h"\nint main(void) { return cuInit(0); }' };

for (const [kind, flags, command] of [
  ['RTLD_NEXT', [], () => compile(linkedInit)],
  ["the driver's handle", ['-DBY_HANDLE'], () => compile(linkedInit)],
  ['a dlsym hook', ['-DHOOK_DLSYM'], () => [program('lookups', { link: [] }), 'per-thread']],
]) {
  for (const place of ['before', 'after']) {
    unsanitized(
      `an interposer that uses ${kind}, preloaded ${place} us, sees the call, and so do we, once`,
      async (t) => {
        const other = program('interposer', { link: [], shared: true, flags });
        const preload = (recorder) => (place === 'before' ? [other, recorder] : [recorder, other]);
        const { stdout, process, calls } = await recorded(t, command(), { preload });
        t.is(stdout, (await start(command(), { env: { LD_PRELOAD: other } }).finished).stdout);
        t.is(stdout, 'interposed\n');
        t.is(named(calls, 'cuInit').length + countOf(process, 'cuInit'), 1);
      },
    );
  }
}

test("the trace names the driver's file and version", async (t) => {
  const { process } = await recorded(t, compile(linkedInit));
  t.is(process.properties.get('driver.path'), join(standinFolder(), 'libcuda.so.999.1.2'));
  t.is(process.properties.get('driver.version'), '999.1.2');
});
