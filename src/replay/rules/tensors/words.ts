/** Phrases about tensors, in the terms of the API that allocated them. */
import { formatBytes } from '../../../base/units.js';
import { isAllocatorSite } from '../../../trace/allocator.js';
import { runsPython } from '../../../trace/properties.js';
import { type Allocation, isBlock } from '../../model/view.js';
import type { Checker } from '../rule.js';

/** `pool` is any allocator but PyTorch's. */
export type TensorApi = 'python' | 'libtorch' | 'pool';

export function apiOf({ process }: Checker, { created }: Allocation): TensorApi {
  if (!isAllocatorSite(process, created?.site ?? 0)) return 'pool';
  return runsPython(process) ? 'python' : 'libtorch';
}

export function nounIn(api: TensorApi): string {
  return api === 'pool' ? 'block' : 'tensor';
}

/** As in "a tensor of 32 MiB". */
export function tensorName(api: TensorApi, tensor: Allocation): string {
  return `a ${nounIn(api)} of ${formatBytes(isBlock(tensor) ? tensor.requested : tensor.size)}`;
}
