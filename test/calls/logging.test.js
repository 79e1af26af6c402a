import test from 'ava';
import { BY_RUNTIME, NO_RESULT } from '../../dist/trace/call.js';
import { argsOf, entriesOf, namesOf, recordMain } from './recording.js';

const withRuntime = { link: ['runtime13', 'driver'] };

test('a call has its inputs, outputs, result and context', async (t) => {
  const { named, printed } = await recordMain(
    t,
    `PRINT(use_primary_context());
     CUdeviceptr pointer;
     OK(cuMemAlloc(&pointer, 300));
     PRINT(pointer);
     CHECK(cuMemAlloc(&pointer, 0) == CUDA_ERROR_INVALID_VALUE);
     CHECK(cuMemAlloc(NULL, 8) == CUDA_ERROR_INVALID_VALUE);`,
  );
  const [context, dptr] = printed;
  t.deepEqual(
    named('cuMemAlloc').map((call) => ({ ...argsOf(call), result: call.result, context: call.context })),
    [
      { dptr, bytesize: 300, result: 0, context },
      { dptr: 0, bytesize: 0, result: 1, context },
      { dptr: 0, bytesize: 8, result: 1, context },
    ],
  );
});

const queries = `int device;
  OK(cuInit(0));
  CHECK(cuCtxGetDevice(&device) == CUDA_ERROR_INVALID_CONTEXT);
  use_primary_context();
  for (int i = 0; i < 5; i++) OK(cuCtxGetDevice(&device));`;

test('a query is counted if it succeeds and logged if it fails', async (t) => {
  const { named, counted } = await recordMain(t, queries);
  t.like(named('cuCtxGetDevice'), { length: 1, 0: { result: 201 } });
  t.is(counted('cuCtxGetDevice').byProgram, 5);
});

test('CUTRACE_ALL_CALLS logs every query', async (t) => {
  const { named, counted } = await recordMain(t, queries, { env: { CUTRACE_ALL_CALLS: '1' } });
  t.is(named('cuCtxGetDevice').length, 6);
  t.is(counted('cuCtxGetDevice').byProgram, 0);
});

test('each distinct answer about a device is logged once', async (t) => {
  const { named, counted } = await recordMain(
    t,
    `OK(cuInit(0));
     int values[3];
     for (int i = 0; i < 3; i++) {
       OK(cuDeviceGetAttribute(&values[i], 75, 0));
       OK(cuDeviceGetAttribute(&values[i], 75, 1));
       OK(cuDriverGetVersion(&values[i]));
       if (i == 1) setenv("STANDIN_VERSION", "13020", 1);
     }`,
  );
  t.deepEqual(named('cuDeviceGetAttribute').map(argsOf), [
    { pi: 9, attrib: 75, dev: 0 },
    { pi: 9, attrib: 75, dev: 1 },
  ]);
  t.is(counted('cuDeviceGetAttribute').byProgram, 4);
  t.deepEqual(named('cuDriverGetVersion').map(argsOf), [{ driverVersion: 13000 }, { driverVersion: 13020 }]);
});

test('a runtime query that makes logged driver calls becomes their parent', async (t) => {
  const { calls, named, counted } = await recordMain(
    t,
    `int device;
     OK(cudaGetDevice(&device));
     OK(cudaSetDevice(1));
     for (int i = 0; i < 3; i++) OK(cudaGetDevice(&device));`,
    withRuntime,
  );
  t.deepEqual(namesOf(calls.filter(({ parent }) => !parent)), ['cudaGetDevice', 'cudaSetDevice']);
  const [parent] = calls;
  t.like(named('cuInit')[0], { parent: { index: parent.index }, site: parent.site, flags: BY_RUNTIME });
  t.is(counted('cudaGetDevice').byProgram, 3);
});

test("the runtime's last error and errno are the program's own", async (t) => {
  const { process } = await recordMain(
    t,
    `errno = EDOM;
     CHECK(cudaFree((void *)0x1234560) == CUDA_ERROR_INVALID_VALUE);
     OK(cudaDeviceSynchronize());
     CHECK(cudaGetLastError() == CUDA_ERROR_INVALID_VALUE);
     errno = EDOM;
     CHECK(cuMemFree(0x1234560) == CUDA_ERROR_INVALID_VALUE);
     CHECK(errno == EDOM);
     standin_set_hook(set_errno);
     CHECK(cuMemFree(0x1234560) == CUDA_ERROR_INVALID_VALUE);
     CHECK(errno == ERANGE);`,
    {
      ...withRuntime,
      top: `#include <errno.h>
        static CUresult set_errno(const char *symbol) {
          errno = strcmp(symbol, "cuMemFree_v2") ? EPIPE : ERANGE;
          return 0;
        }`,
    },
  );
  t.is(process.properties.get('runtime.version'), '13000');
});

const streamQueries = `use_primary_context();
  CUstream stream;
  int status;
  OK(cuStreamCreate(&stream, 0));
  for (int i = 0; i < 4; i++) OK(cuStreamIsCapturing(stream, &status));`;
const crashes = {
  top: 'static CUresult crash(const char *symbol) { return strcmp(symbol, "cuStreamIsCapturing") ? 0 : raise(SIGKILL); }',
  signal: 'SIGKILL',
};

test('a query on a live stream is counted, and one on a destroyed stream is logged even if it succeeds', async (t) => {
  const { calls, counted } = await recordMain(
    t,
    `${streamQueries}
     OK(cuStreamDestroy(stream));
     OK(cuStreamIsCapturing(stream, &status));`,
  );
  t.deepEqual(namesOf(calls.slice(-3)), ['cuStreamCreate', 'cuStreamDestroy', 'cuStreamIsCapturing']);
  t.is(counted('cuStreamIsCapturing').byProgram, 4);
});

for (const [cause, code] of [
  ['was destroyed', 'OK(cuStreamDestroy(stream));'],
  ['died with its context', 'OK(cuDevicePrimaryCtxReset(0));'],
  ['died with the last release', 'OK(cuDevicePrimaryCtxRelease(0));'],
  ['is garbage', 'stream = (CUstream)0xdead0;'],
]) {
  test(`a query that crashes on a stream that ${cause} is in the trace`, async (t) => {
    const body = `${streamQueries} ${code} standin_set_hook(crash); cuStreamIsCapturing(stream, &status);`;
    const { calls } = await recordMain(t, body, crashes);
    t.like(calls.at(-1), { fn: { name: 'cuStreamIsCapturing' }, result: NO_RESULT });
    t.not(calls.at(-1).site, 0);
  });
}

test('the current context is followed through the stack, and asked for only where it is open', async (t) => {
  const { named, counted, printed } = await recordMain(
    t,
    `CUcontext primary = use_primary_context(), own, popped;
     PRINT(primary);
     for (int i = 0; i < 3; i++) cuCtxSynchronize();
     OK(cuCtxCreate(&own, NULL, 0, 1));
     PRINT(own);
     cuCtxSynchronize();
     OK(cuCtxPopCurrent(&popped));
     cuCtxSynchronize();
     OK(cuCtxPushCurrent(own));
     CHECK(cuCtxPushCurrent(NULL));
     cuCtxSynchronize();
     OK(cuCtxDestroy(own));
     cuCtxSynchronize();
     OK(cuCtxSetCurrent(NULL));
     cuCtxSynchronize();`,
  );
  const [primary, own] = printed;
  t.deepEqual(
    named('cuCtxSynchronize').map(({ context }) => context),
    [primary, primary, primary, own, primary, own, primary, 0],
  );
  t.like(counted('cuCtxGetCurrent'), { byProgram: 0, byRecorder: 5 });
});

test('devices and the API version are described once cuInit has succeeded', async (t) => {
  const { process, counted } = await recordMain(t, 'CHECK(cuInit(1)); OK(cuInit(0)); OK(cuInit(0));');
  t.is(process.properties.get('driver.api'), '13000');
  t.deepEqual(
    process.devices.map(({ ordinal, name, memory, attributes }) => [
      ordinal,
      name,
      memory,
      attributes.get('COMPUTE_CAPABILITY_MAJOR'),
    ]),
    [0, 1].map((ordinal) => [ordinal, 'Stand-in GPU', 2 ** 34, 9]),
  );
  t.is(counted('cuDeviceGetName').byRecorder, 2);
});

test('a call that is left by longjmp does not become the parent of later ones', async (t) => {
  const { named } = await recordMain(
    t,
    `use_primary_context();
     for (volatile int i = 0; i < 20; i++) {
       standin_set_hook(leave);
       if (!setjmp(escape)) cuStreamSynchronize(NULL);
     }
     standin_set_hook(NULL);
     OK(cuStreamSynchronize(NULL));`,
    { top: '#include <setjmp.h>\nstatic jmp_buf escape; static CUresult leave(const char *_) { longjmp(escape, 1); }' },
  );
  const calls = named('cuStreamSynchronize');
  t.deepEqual(
    calls.map(({ result, parent }) => [result, parent]),
    [...Array(20).fill([NO_RESULT, undefined]), [0, undefined]],
  );
});

test("a forked child's trace defines again what its parent's had", async (t) => {
  const { processes } = await recordMain(
    t,
    `use_primary_context();
     CUfunction function = load_function("work", NULL);
     int version, status;
     void *parameters[] = {&function};
     for (int i = 0; i < 2; i++) {
       OK(cuDriverGetVersion(&version));
       OK(launch(function, NULL, parameters, NULL));
       if (i == 0 && fork()) return wait(&status), status;
     }`,
    { top: '#include <sys/wait.h>' },
  );
  const calls = entriesOf(processes.find(({ info }) => info.forkedFrom));
  t.deepEqual(namesOf(calls), ['cuDriverGetVersion', 'cuLaunchKernel']);
  t.is(calls[1].kernel.name, 'work');
});
