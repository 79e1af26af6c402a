/** What findings say of a GPU core dump. */
import { basename } from 'node:path';
import { counted } from '../../../base/units.js';
import type { Frame } from '../../../symbols/frame.js';
import { gpuDumpOf } from '../../../symbols/gpu-dump/find.js';
import { shortenKernel } from '../../../symbols/kernel-names.js';
import { demangle } from '../../../symbols/names.js';
import { originOfSource } from '../../../symbols/origin.js';
import { type DeviceFrame, Exception, type Grid } from '../../../trace/gpu-dump.js';
import type { ProcessTrace } from '../../../trace/process.js';
import { processRefOf } from '../../describe.js';
import { ASSERT, ILLEGAL_ADDRESS } from '../../model/codes.js';
import type { Site } from '../../report-types.js';
import type { Checker } from '../rule.js';
import { capitalised } from '../words.js';

/** By CUDBGException_t: what the kernel did. */
const exceptions: readonly (readonly [codes: readonly number[], deed: string])[] = [
  [[10, 14, 30], 'accessed an illegal address'],
  [[5, 17], 'accessed shared or local memory out of range'],
  [[6], 'accessed a misaligned address'],
  [[7], 'used an address of the wrong address space'],
  [[29], 'read constant memory out of range'],
  [[Exception.assertion], 'failed an assertion'],
  [[Exception.illegalInstruction], 'ran a trap or an illegal instruction'],
  [[22, 25, 26, 27, 28], 'ran an illegal instruction'],
  [[8, 23, 24], 'jumped to an invalid address'],
  [[9, 35], 'overflowed its stack'],
  [[19], 'overwrote its stack'],
  [[18, 34], 'accessed a block of its cluster that was not there'],
  [[20, 21], 'misused tensor memory'],
];

/** The nearest CUresult, for the clues that ask for one. */
export function resultOfGrid({ exception }: Grid): number {
  return exception === Exception.assertion ? ASSERT : ILLEGAL_ADDRESS;
}

export function gridName({ kernel }: Grid): string {
  return kernel ? `kernel ${shortenKernel(kernel)}` : 'a kernel';
}

/** An intrinsic's line in CUDA's headers says less than the line that used it. */
function lineOf({ source }: Grid): DeviceFrame | undefined {
  return source.find(({ file }) => originOfSource(file) === 'user') ?? source[0];
}

/** As in " at main.cu:12, in block (3,0,0), thread (37,0,0)", as far as that is known. */
export function whereabouts(grid: Grid): string {
  const [line, { block, thread }] = [lineOf(grid), grid];
  const [first, last] = [thread.slice(0, 3), thread.slice(3)].map((index) => `(${index.join()})`);
  return [
    line ? ` at ${basename(line.file)}:${line.line}` : '',
    block.length > 0 ? `${line ? ',' : ''} in block (${block.join()})` : '',
    thread.length > 3 ? `, one of threads ${first} to ${last}` : thread.length > 0 ? `, thread ${first}` : '',
  ].join('');
}

/** To follow the kernel's name. */
export function deedOf(grid: Grid): string {
  const deed = exceptions.find(([codes]) => codes.includes(grid.exception))?.[1];
  return `${deed ?? `raised exception ${grid.exception}`}${whereabouts(grid)}`;
}

/** The kernel's own source line, where it has one. */
export function siteOf({ process }: Checker, grid: Grid, label: string): Site[] {
  const line = lineOf(grid);
  const stack = grid.source.map((frame, at): Frame => {
    const name = at === grid.source.length - 1 && grid.kernel ? demangle(grid.kernel) : null;
    return { function: name, file: frame.file, line: frame.line, module: null, offset: null };
  });
  const location = line && stack[grid.source.indexOf(line)];
  return location ? [{ label, process: processRefOf(process), location, stack }] : [];
}

/** How to get more out of the dump. */
export function dumpAdvice({ process }: Checker, grids: readonly Grid[]): string {
  const file = basename(gpuDumpOf(process)?.file ?? '');
  const lacksLines = grids.some(({ source }) => source.length === 0);
  const lines = lacksLines ? 'A kernel that is built with -lineinfo shows its own source line. ' : '';
  return `${lines}For registers and other threads, give cuda-gdb the command \`target cudacore ${file}\`.`;
}

/** A sentence for a fault that the program was told of, though a dump was asked for. */
export function whyNoDump(process: ProcessTrace): string {
  const usual = 'the driver took no GPU dump, which happens while it dumps another process on that GPU';
  return `${capitalised(gpuDumpOf(process)?.problem ?? usual)}.`;
}

const MAX_NAMED = 3;

/** A sentence on the kernels of a process that hung. */
export function runningSentence(grids: readonly Grid[]): string {
  if (grids.length === 0) return 'The GPU dump shows no kernel running.';
  const named = grids.slice(0, MAX_NAMED).map((grid) => gridName(grid) + whereabouts(grid));
  const more = grids.length > MAX_NAMED ? `; and ${grids.length - MAX_NAMED} more` : '';
  return `The GPU dump shows ${counted(grids.length, 'kernel')} running: ${named.join('; ')}${more}.`;
}
