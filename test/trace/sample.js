import { buildTrace } from '../helpers/build-trace.js';

/** One process that uses every kind of record. Returns its first thread. */
export function buildSample(options = {}) {
  const main = buildTrace({
    host: 'gpu7',
    rank: 0,
    command: ['/home/ada/train', '--fast'],
    executable: '/home/ada/train',
    directory: '/home/ada',
    properties: { 'driver.version': '580.178.04', 'env.CUDA_CACHE_PATH': '/home/ada/cache' },
    devices: [{ name: 'Test GPU', memory: 2 ** 36, attributes: { PAGEABLE_MEMORY_ACCESS: 1, NUMA_ID: -1 } }],
    ...options,
  });
  const inlined = { function: 'main', file: '/home/ada/train.cu', line: 20, inlined: ['/home/ada/pool.h:7 _Z4takev'] };
  const site = [
    { module: '/lib/libtorch.so', buildId: 'c0ffee', offset: 0x1234 },
    inlined,
    '/home/ada/train.py:3 step',
  ];
  main.call('cuCtxCreate_v2', { dev: 0 });
  main.call('cuModuleGetFunction', { hmod: 0x5000, name: 'ada_kernel' });
  const { dptr } = main.call('cuMemAlloc', { bytesize: 4096 }, { site });
  const worker = main.thread({ name: 'loader' });
  const epoch = main.startRange('epoch of ada');
  main.range('step', () => {
    const kernel = { name: '_Z5scalePfi', paramOffsets: [0, 8], paramSizes: [8, 4] };
    main.call('cuLaunchKernel', { gridDimX: 64 }, { kernel, pointers: [dptr], site: '/home/ada/train.cu:31' });
    main.call('cuStreamSynchronize', {}, { duration: 50_000, overlap: true, perThreadStream: true });
    worker.call('cuEventQuery', { hEvent: 0x6000 }, { result: 'CUDA_ERROR_NOT_READY', repeats: 9 });
    worker.call('cuEventElapsedTime', { pMilliseconds: 1.5 });
  });
  worker.endRange(epoch).rename("ada's loader");
  worker.callback(0x401000, () => worker.call('cuDeviceGet', { ordinal: -1 }, { result: 'CUDA_ERROR_INVALID_DEVICE' }));
  worker.exit();
  const address = { region: 'stack', regionStart: 0x7ffc_0000_0000, regionSize: 0x21000 };
  const nested = () =>
    main.call('cuMemFree', { dptr: 2n ** 64n - 3n }, { result: 'CUDA_ERROR_INVALID_VALUE', address });
  main.call('cudaFree', { devPtr: 2n ** 64n - 3n }, { result: 'cudaErrorInvalidValue', nested, site });
  main.call('cuCtxSynchronize', {}, { returns: false });
  return main
    .count('cuCtxGetDevice', 120, 3)
    .count('cuFromTheFuture', 2)
    .wait(5000)
    .end('abrupt', { signal: 'SIGSEGV' });
}

/** Alternates allocations and frees on several threads, so that chunks and blocks fill. */
export function buildLong(calls, threadCount = 3, options = {}) {
  const main = buildTrace(options);
  const threads = [main, ...Array.from({ length: threadCount - 1 }, () => main.thread())];
  for (let pair = 0; 2 * pair < calls; pair++) {
    const thread = threads[pair % threadCount];
    const { dptr } = thread.call('cuMemAlloc', { bytesize: pair + 1 }, { site: 'main.cu:1', duration: 1000 + pair });
    thread.call('cuMemFree', { dptr });
  }
  return main;
}
