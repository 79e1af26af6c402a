// A pointer or a count that leads to no memory reaches the driver as it would bare.
import test from 'ava';
import { entryPoints } from '../../dist/api/table.js';
import { openTrace } from '../../dist/trace/open.js';
import { compile, record } from '../helpers/standin.js';
import { argsOf, entriesOf, recordMain } from './recording.js';

const rows = entryPoints.filter(({ domain, name }) => domain.name === 'driver' && name !== 'cuGetProcAddress');

/** Calls every function of a driver that reads nothing, with each argument pointing at or just before a hole. */
async function callEveryRow(t, chosen, result) {
  const functions = chosen.map(({ symbol }) => `int ${symbol}(void) { return ${result}; }`);
  const table = `void *rows[] = {${chosen.map(({ symbol }) => symbol).join()}, 0};`;
  const driver = compile({ code: [...functions, table].join('\n') }, { link: [], shared: true });
  const code = `#include <string.h>
    #include <sys/mman.h>
    extern void *rows[${chosen.length + 1}];
    int main(void) {
      char *hole = (char *)mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096;
      mprotect(hole, 4096, PROT_NONE);
      for (int margin = 0; margin <= 64; margin += 8) {
        for (int i = 0; rows[i]; i++) {
          for (int word = 1; word <= 8; word++) ((char **)hole)[-word] = hole;
          char *p = hole - margin;
          if (((int (*)(${Array(24).fill('char *').join()}))rows[i])(${Array(24).fill('p').join()}) != ${result}) return 1;
        }
      }
    }`;
  const run = await record(t, compile({ code }, { link: [], flags: [driver] }));
  t.like(run, { status: 0, stderr: '' });
  const [process] = openTrace(run.files).processes;
  return { calls: entriesOf(process), losses: process.losses };
}

test('no function of the driver is kept from refusing wild arguments', async (t) => {
  const { calls, losses } = await callEveryRow(t, rows, 201);
  t.is(calls.length, 9 * rows.length);
  t.deepEqual(losses, []);
});

test('nor from accepting them without a look', async (t) => {
  // A function that was found by name has had its name read, and describing the devices needs real answers.
  const chosen = rows.filter(({ name }) => !/^cu(Init|ModuleGetFunction|LibraryGetKernel)$/.test(name));
  t.deepEqual((await callEveryRow(t, chosen, 0)).losses, []);
});

const refusing = { top: 'static CUresult refuse(const char *symbol) { return CUDA_ERROR_INVALID_CONTEXT; }' };

test('a name and a list are recorded as far as they can be read', async (t) => {
  const { named, process } = await recordMain(
    t,
    `CUfunction function;
     standin_set_hook(refuse);
     CHECK(cuModuleGetFunction(&function, NULL, memcpy(before_hole(3), "abc", 3)));
     uint64_t *words = memcpy(before_hole(16), (uint64_t[]){5, 6}, 16);
     cuMemcpyBatchAsync_v2(words, words, words, 1ul << 40, NULL, NULL, 0, NULL);`,
    refusing,
  );
  t.is(process.text(argsOf(named('cuModuleGetFunction')[0]).name), 'abc');
  t.deepEqual(named('cuMemcpyBatchAsync')[0].items, [5, 5, 5, 0, 6, 6, 6, 0]);
});

test('a lookup of a wild name is refused', async (t) => {
  const driver = compile({ code: 'int cuGetProcAddress(void) { return 3; }' }, { link: [], shared: true });
  const code = '#include "standin.h"\nint main(void) { void *f; return cuGetProcAddress((char *)4096, &f, 0, 0); }';
  t.is((await record(t, compile({ code }, { link: [], flags: [driver] }))).status, 3);
});

test("a known kernel's parameters are found off the stack too, and a refused launch may have wild ones", async (t) => {
  const A = 0x7f0000001000;
  const { named } = await recordMain(
    t,
    `use_primary_context();
     OK(cuMemHostRegister_v2((void *)${A}, 8192, 0));
     CUfunction function = load_function("_Z1kPfPf", NULL);
     static uint64_t far[] = {${A}, ${A + 8}};
     static void *both_far[] = {&far[0], &far[1]};
     uint64_t near = ${A + 16};
     size_t size = 16;
     void *hole = before_hole(0);
     for (int i = 0; i < 2; i++) OK(launch(function, NULL, both_far, NULL));
     OK(launch(function, NULL, (void *[]){&near, &far[1]}, NULL));
     OK(launch(function, NULL, NULL, (void *[]){(void *)1, far, (void *)2, &size, NULL}));
     standin_set_hook(refuse);
     CHECK(launch(function, NULL, (void *[]){hole, &far[1]}, NULL));
     CHECK(launch(function, NULL, hole, NULL));
     CHECK(launch(function, NULL, NULL, hole));
     CHECK(launch(function, NULL, NULL, (void *[]){(void *)1, hole, (void *)2, &size, NULL}));
     CHECK(launch(function, NULL, NULL, (void *[]){(void *)1, far, (void *)2, hole, NULL}));`,
    refusing,
  );
  const far = [0, A, 8, A + 8];
  t.deepEqual(
    named('cuLaunchKernel').map(({ items }) => items),
    [far, far, [0, A + 16, 8, A + 8], far, [8, A + 8], [], [], [], []],
  );
});
