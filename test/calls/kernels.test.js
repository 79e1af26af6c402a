import test from 'ava';
import { NO_RESULT } from '../../dist/trace/call.js';
import { argsOf, recordMain } from './recording.js';

const [A, B] = [0x7f0000001000, 0x7f0000002000];

const register = `OK(cuMemHostRegister_v2((void *)${A}, 8192, 0));`;

const scale = `use_primary_context();
  ${register}
  CUmodule module;
  CUfunction function = load_function("_Z5scalePfimPf", &module);
  struct { uint64_t a; int count; uint64_t size, b; } values = {${A}, -1, 4096, ${B}};
  void *parameters[] = {&values.a, &values.count, &values.size, &values.b};`;

test('every launch has its kernel and its pointers, and the driver is asked about the kernel once', async (t) => {
  const { named, counted } = await recordMain(
    t,
    `${scale} for (int i = 0; i < 3; i++) OK(launch(function, NULL, parameters, NULL));`,
  );
  t.is(named('cuLaunchKernel').length, 3);
  for (const { kernel, items } of named('cuLaunchKernel')) {
    t.like(kernel, { name: '_Z5scalePfimPf', paramOffsets: [0, 8, 16, 24], paramSizes: [8, 4, 8, 8] });
    t.deepEqual(items, [0, A, 24, B]);
  }
  t.is(counted('cuFuncGetName').byRecorder, 1);
});

test('a word is kept only if it points near memory that CUDA has had, freed or not', async (t) => {
  const { named, printed } = await recordMain(
    t,
    `use_primary_context();
     CUdeviceptr device, size = 1 << 30;
     OK(cuMemAlloc(&device, size));
     OK(cuMemFree(device));
     PRINT(device);
     uint64_t words[] = {device, 0x700000001, device + size, (uint64_t)malloc(8), -1, device + size / 2};
     void *parameters[] = {&words[0], &words[1], &words[2], &words[3], &words[4], &words[5]};
     OK(launch(load_function("_Z1kmmmmmm", NULL), NULL, parameters, NULL));`,
  );
  const [device] = printed;
  t.deepEqual(named('cuLaunchKernel')[0].items, [0, device, 16, device + 2 ** 30, 40, device + 2 ** 29]);
});

test("pointers to the host's memory are kept apart, with their regions", async (t) => {
  const { named, printed } = await recordMain(
    t,
    `use_primary_context();
     static int variable;
     uint64_t local, large = (uint64_t)mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
     uint64_t words[] = {(uint64_t)&local, (uint64_t)sbrk(4096), (uint64_t)&variable, large, large - (1ull << 40), 4096};
     for (int i = 0; i < 4; i++) PRINT(words[i]);
     void *parameters[] = {&words[0], &words[1], &words[2], &words[3], &words[4], &words[5]};
     CUfunction function = load_function("_Z1kmmmmmm", NULL);
     for (int i = 0; i < 2; i++) OK(launch(function, NULL, parameters, NULL));`,
    { top: '#include <sys/mman.h>\n#include <unistd.h>' },
  );
  const regions = ['stack', 'heap', 'variable', 'mapping'];
  const hostWords = regions.map((region, at) => ({ offset: 8 * at, address: printed[at], region }));
  t.deepEqual(
    named('cuLaunchKernel').map(({ items, detail }) => [items, detail.hostWords]),
    Array(2).fill([[], hostWords]),
  );
});

test('pointers are found in an `extra` buffer', async (t) => {
  const { named } = await recordMain(
    t,
    `${scale}
     size_t size = sizeof values;
     void *extra[] = {(void *)2, &size, (void *)1, &values, NULL};
     for (int i = 0; i < 2; i++) OK(launch(function, NULL, NULL, extra));`,
  );
  t.deepEqual(
    named('cuLaunchKernel').map(({ items }) => items),
    Array(2).fill([0, A, 24, B]),
  );
});

test('the driver is asked nothing before a first launch, which has its name even if it crashes', async (t) => {
  const { calls } = await recordMain(t, `${scale} standin_set_hook(crash); launch(function, NULL, parameters, NULL);`, {
    top: 'static CUresult crash(const char *symbol) { return raise(strcmp(symbol, "cuLaunchKernel") ? SIGTERM : SIGKILL); }',
    signal: 'SIGKILL',
  });
  t.like(calls.at(-1), { fn: { name: 'cuLaunchKernel' }, result: NO_RESULT, kernel: { name: '_Z5scalePfimPf' } });
});

test('a launch that the driver refuses is not read past what the driver read', async (t) => {
  const { named, counted } = await recordMain(
    t,
    `${scale}
     OK(launch(function, NULL, parameters, NULL));
     CHECK(launch(function, NULL, NULL, NULL) == CUDA_ERROR_INVALID_VALUE);
     CHECK(launch(NULL, NULL, parameters, NULL) == CUDA_ERROR_INVALID_HANDLE);
     OK(cuModuleUnload(module));
     CHECK(launch(function, NULL, (void **)0xdead0000, NULL) == CUDA_ERROR_INVALID_HANDLE);`,
  );
  t.deepEqual(
    named('cuLaunchKernel').map(({ kernel, items }) => [kernel?.name, items.length]),
    [
      ['_Z5scalePfimPf', 4],
      ['_Z5scalePfimPf', 0],
      [undefined, 0],
      ['_Z5scalePfimPf', 0],
    ],
  );
  t.is(counted('cuFuncGetName').byRecorder, 1);
});

test('under compute-sanitizer, which reports refused calls, the driver is not asked about kernels', async (t) => {
  const { named, process } = await recordMain(t, `${scale} OK(launch(function, NULL, parameters, NULL));`, {
    env: { NV_SANITIZER_INJECTION_PORT_BASE: '49152' },
  });
  t.is(named('cuLaunchKernel')[0].kernel.name, '_Z5scalePfimPf');
  t.false(process.counts.some(({ fn }) => /^cu(Func|Kernel)Get/.test(fn.name)));
});

const addKernelNode = `void *node;
  struct __attribute__((packed)) { int first; uint64_t a, b; } structure = {1, ${A}, ${B}};
  void *parameters[] = {&structure.first, &structure};
  Node generic = {.type = 0, .kernel = {.parameters = parameters}};
  use_primary_context();
  ${register}
  OK(cuLibraryGetKernel(&generic.kernel.kernel, NULL, "first"));
  OK(cuGraphAddNode_v2(&node, NULL, NULL, NULL, 0, &generic));`;

test("a node's CUkernel is described, and words are aligned within the buffer, not the parameter", async (t) => {
  const { named } = await recordMain(t, addKernelNode);
  const [call] = named('cuGraphAddNode');
  t.is(call.kernel.name, 'first');
  t.deepEqual(call.items, [8, A, 16, B]);
  t.like(argsOf(call), {
    'nodeParams.kernel.kern': argsOf(named('cuLibraryGetKernel')[0]).pKernel,
    'nodeParams.host.fn': 0,
  });
});

test('a handle that is handed out again for another kernel gets the new name', async (t) => {
  const { named } = await recordMain(
    t,
    `${addKernelNode}
     OK(cuLibraryGetKernel(&generic.kernel.kernel, NULL, "second"));
     OK(cuGraphAddNode_v2(&node, NULL, NULL, NULL, 0, &generic));`,
  );
  t.deepEqual(
    named('cuGraphAddNode').map(({ kernel }) => kernel.name),
    ['first', 'second'],
  );
});

test('each of many kernels keeps its own name across threads and chunks', async (t) => {
  const { named, process } = await recordMain(
    t,
    `context = use_primary_context();
     ${register}
     pthread_t threads[4];
     for (long i = 0; i < 4; i++) OK(pthread_create(&threads[i], NULL, work, (void *)i));
     for (int i = 0; i < 4; i++) OK(pthread_join(threads[i], NULL));`,
    {
      top: `#include <pthread.h>
        static CUcontext context;
        static void *work(void *index) {
          OK(cuCtxSetCurrent(context));
          for (long i = 0; i < 1000; i++) {
            char name[32];
            long address = ${A} + (long)index * 1000 + i;
            sprintf(name, "k%ld", address);
            CUfunction function = load_function(name, NULL);
            for (int j = 0; j < 2; j++) OK(launch(function, NULL, (void *[]){&address}, NULL));
          }
          return NULL;
        }`,
    },
  );
  t.is(named('cuLaunchKernel').filter(({ kernel, items }) => kernel.name === `k${items[1]}`).length, 8000);
  t.deepEqual(process.losses, []);
});
