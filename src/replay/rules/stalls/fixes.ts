import { isAllocation } from '../../model/view.js';
import { inApiOf } from '../words.js';
import type { Stall } from './stall.js';

/** How to keep this call from waiting, or from holding others up while it does. */
export function fixFor({ step: { call, subject }, kind }: Stall): string {
  const api = (runtime: string, driver: string): string => inApiOf(call, runtime, driver);
  const synchronise = api('cudaStreamSynchronize', 'cuStreamSynchronize');
  if (kind === 'synchronise') return `Wait only for your own work, with ${synchronise} or an event.`;
  if (kind === 'load') {
    return 'Launch each kernel once while the GPU is idle, or set CUDA_MODULE_LOADING=EAGER, and load modules at start-up.';
  }
  if (kind === 'pageable') {
    return `Pin the host buffer (${api('cudaMallocHost', 'cuMemAllocHost')}; in PyTorch, pin_memory and non_blocking=True), and synchronise only when you need the data.`;
  }
  if (kind === 'copy') {
    return `Copy asynchronously from pinned memory on a stream of your own, then wait with ${synchronise}, which holds nobody up.`;
  }
  if (!isAllocation(subject)) return 'Make this call at start-up or shutdown, or when the GPU is idle.';
  if (kind === 'other') return 'Use the asynchronous memset on a stream, or set the bytes from the host.';
  if (subject.kind !== 'device') return 'Keep the buffer and reuse it, or put off freeing it until the GPU is idle.';
  return `Reuse the buffer, or use ${api('cudaMallocAsync and cudaFreeAsync', 'cuMemAllocAsync and cuMemFreeAsync')}, which wait for nothing. In PyTorch, keep empty_cache() out of the loop.`;
}
