/**
 * A tensor is memory with a life of its own inside what an allocator keeps: a block or, under PyTorch's cudaMallocAsync
 * backend, an allocation from the driver's pool. Driver results are predicted from the allocation around it; lifetimes
 * and races belong to the tensor.
 */
import { obtain } from '../../base/collections.js';
import type { ReadonlyDeep } from '../../base/readonly-deep.js';
import { isAllocatorSite } from '../../trace/allocator.js';
import type { Call } from '../../trace/call.js';
import type { Model } from './model.js';
import { Block } from './state/blocks.js';
import type { GraphNode } from './state/graphs.js';
import type { Allocation, Use } from './state/memory.js';
import type { Step } from './step.js';

/** Whether PyTorch's allocator made the call. */
export function isAllocators({ process, allocatorSites }: Model, { site }: Call): boolean {
  return obtain(allocatorSites, site, () => isAllocatorSite(process, site));
}

/** The tensor, live or dead, at an address in the allocation. */
export function tensorAt({ blocks }: Model, allocation: Allocation, address: number): Allocation | undefined {
  return allocation.isTensor ? allocation : blocks.at(address);
}

/** A graph's private pool is planned as a whole: its blocks are freed during the capture, and used in every launch. */
export function isGone(tensor: ReadonlyDeep<Allocation>): boolean {
  return tensor.ending !== undefined && !tensor.uncertain && !(tensor instanceof Block && tensor.segment?.isPrivate);
}

/** Ties the bytes that a call names to the blocks that hold them now, and states that those must be alive. */
export function bindBlocks({ blocks }: Model, step: Step, uses: readonly Use[]): void {
  for (const use of blocks.exist ? uses : []) {
    const block = use.kind === 'read' || use.kind === 'write' ? blocks.at(use.from) : undefined;
    if (!block) continue;
    if (!block.ending) use.tensor = block;
    else if (isGone(block))
      step.violate({ kind: 'dead-tensor', tensor: block, address: use.from, use: use.kind, outcome: 'accepts' });
  }
}

/** A graph's use of a block. */
export interface NodeUse {
  readonly block: Block;
  readonly use: Use;
  readonly node: Call;
}

/** One use of each block. A copy's is proof where a kernel's argument is not, and so is preferred. */
export function blocksUsedBy(nodes: readonly GraphNode[]): NodeUse[] {
  const found = new Map<Block, NodeUse>();
  for (const { call, uses } of nodes) {
    for (const use of uses) {
      const block = use.tensor;
      if (!(block instanceof Block) || block.segment?.isPrivate) continue;
      if (!found.has(block) || use.kind === 'read' || use.kind === 'write')
        found.set(block, { block, use, node: call });
    }
  }
  return [...found.values()];
}

/** Frameworks that free and remake a graph's input check that it has come back at its old address. */
function isRemade(block: Block, successor: Block | undefined): boolean {
  const isInPlace = successor?.handle === block.handle && successor.requested === block.requested;
  return isInPlace && successor.created?.site === block.created?.site;
}

/** States that the blocks which a launched graph was built with should still be alive. */
export function checkGraphBlocks({ blocks }: Model, step: Step, uses: readonly NodeUse[]): void {
  for (const { block, use, node } of uses) {
    if (!isGone(block) || isRemade(block, blocks.liveAt(use.from))) continue;
    step.violate({
      kind: 'dead-tensor',
      tensor: block,
      address: use.from,
      use: use.kind === 'read' || use.kind === 'write' ? use.kind : 'argument',
      node,
      outcome: 'accepts',
    });
    return;
  }
}
