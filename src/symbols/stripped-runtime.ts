/**
 * Finds a static CUDA runtime in an x86-64 binary that has no symbols for it. The runtime is one stretch of code. It
 * ends with its several hundred public functions side by side, each of which loads its own name for profilers, and
 * begins no later than the first function that those call.
 */
import type { SourceFrame } from '../trace/process.js';
import { type ElfFile, firstNotBelow, type Section, textAt } from './elf.js';
import { STATIC_RUNTIME } from './origin.js';

/** A program's own wrappers can mention a function's name too, but not this many in a row. */
const FEWEST_PUBLIC_FUNCTIONS = 100;
const LONGEST_GAP = 16;
const LARGEST_PUBLIC_FUNCTION = 4096;
const PUBLIC_NAME = /^cuda[A-Z]\w+$/;

const LEA = 0x8d;
const CALL = 0xe8;
/** Version 1, with a 32-bit count and a table of 32-bit offsets. */
const FRAME_TABLE_HEADER = 0x011b033b;

/** The frames at those of the addresses that lie in a static runtime. Only its public functions get a name. */
export function runtimeFramesAt(file: ElfFile, addresses: readonly number[]): Map<number, SourceFrame> {
  const frames = new Map<number, SourceFrame>();
  const code = addresses.length > 0 ? Code.of(file) : undefined;
  if (!code) return frames;
  let run: number[] = [];
  for (const address of addresses) {
    if (run.length < FEWEST_PUBLIC_FUNCTIONS) run = publicFunctionsAround(code, code.functionAt(address));
  }
  if (run.length < FEWEST_PUBLIC_FUNCTIONS) return frames;

  const first = Math.min(...run, ...run.flatMap((index) => code.callees(index)));
  const last = Math.max(...run);
  for (const address of addresses) {
    const index = code.functionAt(address);
    const name = run.includes(index) ? code.loadedName(index) : undefined;
    if (index >= first && index <= last) frames.set(address, { function: name, file: STATIC_RUNTIME, line: undefined });
  }
  return frames;
}

function publicFunctionsAround(code: Code, start: number): number[] {
  if (!code.loadedName(start)) return [];
  const run = [start];
  for (const step of [-1, 1]) {
    for (let index = start + step, gap = 0; gap < LONGEST_GAP; index += step) {
      gap = code.loadedName(index) ? 0 : gap + 1;
      if (gap === 0) run.push(index);
    }
  }
  return run;
}

/** A binary's functions, numbered in order of address. Their bounds come from the unwind table, which is never stripped. */
class Code {
  static of(file: ElfFile): Code | undefined {
    const [text, constants, frames] = ['.text', '.rodata', '.eh_frame_hdr'].map((name) => file.section(name));
    if (!text || !constants || !frames) return undefined;
    const table = file.contents(frames);
    if (table.readUInt32BE(0) !== FRAME_TABLE_HEADER) return undefined;
    const starts = new Float64Array(Math.min(table.readUInt32LE(8), (table.length - 12) >> 3));
    for (let index = 0; index < starts.length; index++) {
      starts[index] = frames.address + table.readInt32LE(12 + 8 * index);
    }
    return new Code(file, text, constants, starts);
  }

  private constructor(
    private readonly file: ElfFile,
    private readonly text: Section,
    private readonly constants: Section,
    private readonly starts: Float64Array,
  ) {}

  functionAt(address: number): number {
    return firstNotBelow(this.starts, address + 1) - 1;
  }

  /** The name of a runtime function, if this function takes the address of exactly one such string. */
  loadedName(index: number): string | undefined {
    // `lea disp32(%rip), %reg`: a REX.W prefix, the opcode, and a ModRM byte that selects RIP-relative addressing.
    const isLoad = (bytes: Buffer, at: number) =>
      bytes[at - 2] === LEA && (bytes.readUInt8(at - 3) & 0xfb) === 0x48 && (bytes.readUInt8(at - 1) & 0xc7) === 5;
    const strings = this.targets(index, isLoad).map((target) =>
      textAt(this.file.bytesAt(this.constants, target, 96), 0),
    );
    const [name, another] = new Set(strings.filter((string) => PUBLIC_NAME.test(string)));
    return another === undefined ? name : undefined;
  }

  /** Bytes that merely look like a call almost never lead to the very start of a function. */
  callees(index: number): number[] {
    return this.targets(index, (bytes, at) => bytes[at - 1] === CALL)
      .filter((target) => target >= this.text.address && this.starts[this.functionAt(target)] === target)
      .map((target) => this.functionAt(target));
  }

  /** Where the 32-bit displacements at the chosen places in a function lead. */
  private targets(index: number, isOperand: (bytes: Buffer, at: number) => boolean): number[] {
    const start = this.starts[index];
    const end = this.starts[index + 1];
    if (start === undefined || end === undefined || end - start > LARGEST_PUBLIC_FUNCTION) return [];
    const bytes = this.file.bytesAt(this.text, start, end - start);
    const targets: number[] = [];
    for (let at = 3; at + 4 <= bytes.length; at++) {
      if (isOperand(bytes, at)) targets.push(start + at + 4 + bytes.readInt32LE(at));
    }
    return targets;
  }
}
