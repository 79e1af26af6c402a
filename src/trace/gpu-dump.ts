/** What a trace holds of a GPU core dump. */
import { limits } from './limits.js';
import { type Messages, unsigned } from './schema.js';

/** In the order of `GpuDump.State` in trace.proto, which describes them. */
const states = ['armed', 'absent', 'unusable', 'damaged', 'read'] as const;

/** Values of CUDBGException_t that cutrace treats apart. */
export const Exception = { illegalInstruction: 4, assertion: 12 } as const;

export const DUMP_EXTENSION = '.cudacore';

/** Of a grid's parameters, only the first so many that may be addresses are kept. */
export const MAX_GRID_POINTERS = 512;

/** Parameters outside this range are no addresses of CUDA's, and are not kept. */
export function mayBeAddress(word: number): boolean {
  return word >= 2 ** 32 && word < 2 ** 48;
}

export interface DeviceFrame {
  readonly file: string;
  readonly line: number;
}

/** A kernel that was on the GPU. */
export interface Grid {
  /** It counts its process's launches, and some other work. */
  readonly id: number;
  /** Mangled; empty if the dump lacks the code. */
  readonly kernel: string;
  readonly device: number;
  /** x, y and z of the grid, then of a block. */
  readonly dimensions: readonly number[];
  /** Pairs of an offset in its parameters and what may be an address there. Other values are not kept. */
  readonly pointers: readonly number[];
  /** A CUDBGException_t; 0 if it did not fault. */
  readonly exception: number;
  /** x, y and z, of a thread that faulted or else of any that ran. Empty if unknown. */
  readonly block: readonly number[];
  /** The same. Most faults are known only to the warp, and its last thread then follows. */
  readonly thread: readonly number[];
  /** Where that thread was, innermost first. */
  readonly source: readonly DeviceFrame[];
}

export interface GpuDump {
  readonly state: (typeof states)[number];
  /** Once it has been looked for, a bare name lies beside the trace. */
  readonly file: string;
  /** Writing to it makes the driver dump. */
  readonly pipe?: string;
  /** Why there is no dump, or it says less than it should. */
  readonly problem?: string;
  readonly grids: readonly Grid[];
}

export function gpuDumpFrom({ state, file, pipe, problem, grid }: Messages['GpuDump']): GpuDump {
  const grids = grid.map((each) => ({
    id: unsigned(each.id),
    kernel: each.kernel,
    device: each.device,
    dimensions: each.dimensions.slice(0, 6),
    pointers: each.pointers.map(unsigned),
    exception: each.exception,
    block: each.block.slice(0, 3),
    thread: each.thread.slice(0, 6),
    source: each.source.slice(0, limits.inlinedFrames).map(({ file, line }) => ({ file, line })),
  }));
  return { state: states[state] ?? 'unusable', file, grids, ...(pipe && { pipe }), ...(problem && { problem }) };
}

/** For a packed file. */
export function gpuDumpMessage(
  { state, file, problem = '', grids }: GpuDump,
  rewrite: (text: string, kind: 'path' | 'reason') => string,
): object {
  return {
    state: states.indexOf(state),
    file: rewrite(file, 'path'),
    problem: rewrite(problem, 'reason'),
    grid: grids.map((grid) => ({
      ...grid,
      source: grid.source.map((frame) => ({ ...frame, file: rewrite(frame.file, 'path') })),
    })),
  };
}
