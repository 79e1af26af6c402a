/** Which launches fit a kernel that a GPU core dump shows. */
import { gpuDumpOf } from '../../../symbols/gpu-dump/find.js';
import { arg, type Call, NO_RESULT } from '../../../trace/call.js';
import { type Grid, MAX_GRID_POINTERS, mayBeAddress } from '../../../trace/gpu-dump.js';
import { fieldOf } from '../../../trace/params.js';
import { hasKernelPointers } from '../../model/kernel-pointers.js';
import type { Work } from '../../model/view.js';
import type { Checker, Watcher } from '../rule.js';
import { timingOf } from '../stalls/timing-source.js';
import { type Candidate, kernelsOf } from './candidates.js';
import { type GridIds, watchGridIds } from './grid-ids.js';
import { watchProgress } from './progress.js';

const DIMENSIONS = ['gridDimX', 'gridDimY', 'gridDimZ', 'blockDimX', 'blockDimY', 'blockDimZ'];

/** The trace may lack a name, or the end of a very long one. */
function hasName({ kernel }: Call, grid: Grid): boolean {
  return (
    !grid.kernel ||
    !kernel?.name ||
    grid.kernel === kernel.name ||
    (kernel.name.length > 4096 && grid.kernel.startsWith(kernel.name))
  );
}

function hasDimensions(call: Call, grid: Grid): boolean {
  const slots = DIMENSIONS.map((name) => fieldOf(call.fn, name));
  return slots.every((slot, at) => slot < 0 || arg(call, slot) === grid.dimensions[at]);
}

function pairsOf(values: readonly number[]): Map<number, number> {
  return new Map(values.flatMap((offset, at) => (at % 2 === 0 ? [[offset, values[at + 1] ?? 0] as const] : [])));
}

export class DumpMatcher implements Watcher {
  /** Empty without a dump, which then costs the replay nothing. */
  readonly grids: readonly Grid[];
  /** It only asks other watchers. */
  readonly functions = (): boolean => false;
  private readonly ids: GridIds | undefined;

  constructor(private readonly checker: Checker) {
    this.grids = gpuDumpOf(checker.process)?.grids ?? [];
    this.ids = this.grids.length > 0 ? checker.shared(watchGridIds) : undefined;
    checker.shared(watchProgress);
  }

  /** The unfinished runs of kernels that nothing tells from the grid, in order. Empty if the trace lacks its launch. */
  launchesOf(grid: Grid): Candidate[] {
    const { checker, ids } = this;
    const works = timingOf(checker).unfinished();
    const named = kernelsOf(checker, works).filter(({ call }) => hasName(call, grid));
    const alike = named.filter(({ call }) => hasDimensions(call, grid) && this.hasPointers(call, grid));
    const progress = checker.shared(watchProgress);
    const running = new Set<Work>(progress.mayBeRunning(works));
    // Its launch may lie before the window, with a like one queued behind it.
    if (progress.isPartial && !alike.some(({ work }) => running.has(work))) return [];
    // The rest is inference, which may choose among equals but not among launches that all fail to fit.
    if (alike.length === 0) return named;
    const tests = [({ work }: Candidate) => running.has(work), (each: Candidate) => ids?.allows(each, grid.id) ?? true];
    return tests.reduce((left, test) => (left.some(test) ? left.filter(test) : left), alike);
  }

  private hasPointers(call: Call, grid: Grid): boolean {
    if (grid.pointers.length === 0 || !hasKernelPointers(call.fn)) return true;
    const [recorded, dumped] = [pairsOf(call.items), pairsOf(grid.pointers)];
    const lastOffset =
      grid.pointers.length < MAX_GRID_POINTERS * 2 ? Number.POSITIVE_INFINITY : (grid.pointers.at(-2) ?? 0);
    if (
      [...recorded].some(
        ([offset, address]) =>
          offset <= lastOffset && offset % 8 === 0 && mayBeAddress(address) && dumped.get(offset) !== address,
      )
    )
      return false;
    // The recorder keeps every parameter that points into memory which it knows, once the launch has returned.
    const { paramOffsets = [], paramSizes = [] } = call.kernel ?? {};
    const isMissing = (offset: number, at: number): boolean => {
      const created = this.checker.model.memory.liveAt(dumped.get(offset) ?? 0)?.created;
      return paramSizes[at] === 8 && !recorded.has(offset) && created !== undefined && created.end < call.start;
    };
    return call.result === NO_RESULT || !paramOffsets.some(isMissing);
  }
}

export function watchDump(checker: Checker): DumpMatcher {
  return new DumpMatcher(checker);
}
