/** Why what an allocator has free cannot serve a request: live blocks are scattered through it, or it is set aside. */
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
  /** What is free, and the longest run of it. The pools of graphs serve nothing else, and do not count. */
  readonly free: number;
  readonly largest: number;
  readonly areExpandable: boolean;
  /** Those that pin the most first. */
  readonly pins: readonly Pins[];
}

/** The room in the private pools that one line's blocks began. */
export interface SetAside {
  readonly site: number;
  readonly bytes: number;
  /** Of segments. */
  readonly count: number;
}

/** The largest first. */
export function setAsideIn(blocks: BlocksView, stacks: Stacks, device: number): SetAside[] {
  const segments = [...blocks.segments.values()].filter((segment) => segment.device === device && segment.isPrivate);
  return groupBy(segments, ({ allocation }) => lineKeyOf(stacks.location(allocation.created?.site ?? 0)))
    .map((same) => ({
      site: same[0].allocation.created?.site ?? 0,
      bytes: sum(same, ({ allocation, used }) => allocation.size - used),
      count: same.length,
    }))
    .sort((a, b) => b.bytes - a.bytes);
}

export function fragmentsOf(blocks: BlocksView, stacks: Stacks, device: number): Fragments {
  const ordinary = [...blocks.segments.values()]
    .filter((segment) => segment.device === device && !segment.isPrivate)
    .sort((a, b) => a.allocation.handle - b.allocation.handle);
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
  return {
    free: sum(ordinary, ({ allocation, used }) => allocation.size - used),
    largest,
    areExpandable: ordinary.some(({ allocation }) => allocation.kind === 'mapped'),
    pins: [...pins.values()].sort((a, b) => b.pinned - a.pinned),
  };
}
