// Runs that are worth drawing.
import { buildTrace } from '../helpers/build-trace.js';

export const MS = 1e6;
const SHAPE = { gridDimX: 128, gridDimY: 1, gridDimZ: 1, blockDimX: 256, blockDimY: 1, blockDimZ: 1 };
const LAUNCHES_A_STEP = 95;
const STEPS_A_STALL = 50;

/** Gives a process, by its first thread, a context and a stream. */
export function started(main = buildTrace()) {
  main.call('cuInit');
  main.call('cuCtxCreate', {}, { site: 'main.cu:1 main' });
  const { phStream: hStream } = main.call('cuStreamCreate', { Flags: 1 });
  const launch = (kernel, site, options) =>
    main.call('cuLaunchKernel', { f: 0x5500, hStream, ...SHAPE }, { kernel, site, ...options });
  const allocate = (bytesize = 1 << 20) => main.call('cuMemAlloc', { bytesize }, { site: 'main.cu:2 main' }).dptr;
  /** A free that waits for a kernel. */
  const stall = (duration, kernel = 'scan') => {
    const dptr = allocate();
    const cause = launch(kernel, 'main.cu:3 main');
    const free = main.call('cuMemFree', { dptr }, { site: 'main.cu:4 main', duration });
    main.call('cuStreamSynchronize', { hStream }, { site: 'main.cu:5 main' });
    return { cause, free };
  };
  const freeTwice = () => {
    const dptr = allocate();
    main.call('cuMemFree', { dptr }, { site: 'main.cu:6 main' });
    return main.call('cuMemFree', { dptr }, { site: 'main.cu:7 main', result: 'CUDA_ERROR_INVALID_VALUE' });
  };
  return { main, hStream, launch, allocate, stall, freeTwice };
}

/** About so many calls, in steps. Some steps stall, and halfway there is a double free. */
export function trainingLoop(calls) {
  const { main, hStream, launch, allocate, stall, freeTwice } = started();
  const steps = Math.ceil(calls / (LAUNCHES_A_STEP + 3));
  let fault;
  for (let step = 0; step < steps; step++) {
    main.push(`step ${step}`);
    const dptr = allocate((1 + (step % 64)) << 20);
    for (let layer = 0; layer < LAUNCHES_A_STEP; layer++) {
      main.wait((step * 7919 + layer * 613) % 3000);
      launch(`layer${layer}`, `model.cu:${layer + 1} forward`, { duration: 2000 + ((step + layer * 104_729) % 2000) });
    }
    main.call('cuStreamSynchronize', { hStream }, { site: 'main.cu:8 main', duration: 100_000 });
    main.call('cuMemFree', { dptr }, { site: 'main.cu:9 main' });
    if (step % STEPS_A_STALL === 0) stall(30 * MS);
    if (step === steps >> 1) fault = freeTwice();
    main.pop();
  }
  return { main, fault, stalls: Math.ceil(steps / STEPS_A_STALL) };
}
