/** Why what an allocator has free cannot serve a request: the live blocks that are scattered through it. */
import { groupBy, obtain, sum } from '../../base/collections.js';
import type { Stacks } from '../../symbols/frame.js';
import { lineKeyOf } from '../describe.js';
import type { BlocksView } from '../model/view.js';

/** The blocks of one line that lie in segments with free room. */
export interface Pins {
  readonly site: number;
  bytes: number;
  count: number;
  /** Their share of that room, by their size. */
  pinned: number;
}

export interface Fragments {
  /** Free in the ordinary pools, and the longest run of that. */
  readonly free: number;
  readonly largest: number;
  /** Free in the pools of graphs, which serve nothing else. */
  readonly inPrivatePools: number;
  /** Those that pin the most first. */
  readonly pins: readonly Pins[];
}

export function fragmentsOf(blocks: BlocksView, stacks: Stacks, device: number): Fragments {
  const own = [...blocks.segments.values()].filter((segment) => segment.device === device);
  const ordinary = own.filter(({ isPrivate }) => !isPrivate).sort((a, b) => a.allocation.handle - b.allocation.handle);
  const pins = new Map<string, Pins>();
  let [largest, gapFrom, previousEnd] = [0, 0, 0];
  for (const { allocation, used } of ordinary) {
    const { handle, end, size, kind } = allocation;
    // Neighbouring mappings are one expandable segment.
    if (kind !== 'mapped' || handle !== previousEnd) gapFrom = handle;
    previousEnd = end;
    const inside = blocks.liveIn(handle, end);
    for (const block of inside) {
      largest = Math.max(largest, block.handle - gapFrom);
      gapFrom = block.end;
    }
    largest = Math.max(largest, end - gapFrom);
    if (used === size) continue;
    for (const same of groupBy(inside, ({ created }) => lineKeyOf(stacks.location(created?.site ?? 0)))) {
      const site = same[0].created?.site ?? 0;
      const line = obtain(pins, lineKeyOf(stacks.location(site)), () => ({ site, bytes: 0, count: 0, pinned: 0 }));
      const bytes = sum(same, (block) => Math.min(end, block.end) - Math.max(handle, block.handle));
      line.bytes += bytes;
      line.count += same.length;
      line.pinned += Math.round(((size - used) * bytes) / used);
    }
  }
  const freeIn = (segments: typeof own): number => sum(segments, ({ allocation, used }) => allocation.size - used);
  const free = freeIn(ordinary);
  const byPinned = [...pins.values()].sort((a, b) => b.pinned - a.pinned);
  return { free, largest, inPrivatePools: freeIn(own) - free, pins: byPinned };
}
