/**
 * Mends a fault of addr2line's (binutils 2.40 has it). In a DWARF 5 line table each run of code begins in file 1, and
 * addr2line takes that for file 0, the one given to the compiler. An inline function from a header then gets the right
 * line in the wrong file, and under nvcc that is a temporary file.
 */
import { basename, isAbsolute, join } from 'node:path';
import type { SourceFrame } from '../trace/process.js';
import { type ElfFile, firstNotBelow, textAt } from './elf.js';

const Form = { data2: 0x05, string: 0x08, data1: 0x0b, udata: 0x0f, data16: 0x1e, lineString: 0x1f } as const;
const Content = { path: 1, directory: 2 } as const;
const Opcode = { extended: 0, copy: 1, advance: 2, setFile: 4, constantAdvance: 8, fixedAdvance: 9 } as const;
const Extended = { endSequence: 1, setAddress: 2 } as const;

interface Header {
  readonly instructionLength: number;
  readonly lineRange: number;
  /** The number of operands of each standard opcode, from 1. The opcodes after those are special. */
  readonly operandCounts: Buffer;
  readonly files: readonly string[];
}

class Reader {
  private at = 0;

  constructor(private readonly bytes: Buffer) {}

  get isDone(): boolean {
    return this.at >= this.bytes.length;
  }

  take(length: number): Buffer {
    this.at += length;
    return this.bytes.subarray(this.at - length, this.at);
  }

  uint(size: number): number {
    this.at += size;
    return this.bytes.readUIntLE(this.at - size, size);
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.uint(1);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  text(): string {
    return textAt(this.take(this.bytes.subarray(this.at).indexOf(0) + 1), 0);
  }
}

/** Corrects the innermost frame of each answer that has the fault. Throws on a table that it cannot read. */
export function mendFirstFiles(file: ElfFile, answers: Map<number, SourceFrame[]>): void {
  const [lines, strings] = ['.debug_line', '.debug_line_str'].map((name) => file.section(name));
  if (!lines || !strings) return;
  const addresses = [...answers.keys()].sort((a, b) => a - b);
  const named = new Set([...answers.values()].map((frames) => basename(frames[0]?.file ?? '')));
  const texts = file.contents(strings);

  for (const units = new Reader(file.contents(lines)); !units.isDone; ) {
    const unit = new Reader(units.take(units.uint(4)));
    const header = readHeader(unit, texts);
    const [wrong, right] = header?.files ?? [];
    if (!header || !wrong || !right || wrong === right || !named.has(basename(wrong))) continue;
    for (const [start, end] of rangesInFirstFile(unit, header)) {
      for (const address of addresses.slice(firstNotBelow(addresses, start), firstNotBelow(addresses, end))) {
        const [frame, ...outer] = answers.get(address) ?? [];
        if (frame && basename(frame.file ?? '') === basename(wrong))
          answers.set(address, [{ ...frame, file: right }, ...outer]);
      }
    }
  }
}

/** Leaves the reader at the unit's program. Undefined for other versions of DWARF. */
function readHeader(unit: Reader, texts: Buffer): Header | undefined {
  if (unit.uint(2) !== 5) return undefined;
  unit.take(2); // the sizes of an address and of a segment selector
  const header = new Reader(unit.take(unit.uint(4)));
  const [instructionLength = 1, , , , lineRange = 1, firstSpecial = 1] = header.take(6);
  const operandCounts = header.take(firstSpecial - 1);
  const [root = '', ...others] = readEntries(header, texts).map(({ path }) => path);
  const directories = [root, ...others.map((path) => within(root, path))];
  const files = readEntries(header, texts).map(({ path, directory }) => within(directories[directory] ?? '', path));
  return { instructionLength, lineRange, operandCounts, files };
}

function within(folder: string, path: string): string {
  return join(isAbsolute(path) ? '' : folder, path);
}

function readEntries(header: Reader, texts: Buffer): { path: string; directory: number }[] {
  const columns = Array.from({ length: header.uint(1) }, () => ({ content: header.varint(), form: header.varint() }));
  return Array.from({ length: header.varint() }, () => {
    const values = new Map(columns.map(({ content, form }) => [content, readValue(header, form, texts)]));
    return { path: String(values.get(Content.path) ?? ''), directory: Number(values.get(Content.directory) ?? 0) };
  });
}

function readValue(header: Reader, form: number, texts: Buffer): string | number {
  if (form === Form.lineString) return textAt(texts, header.uint(4));
  if (form === Form.string) return header.text();
  if (form === Form.udata) return header.varint();
  if (form === Form.data1 || form === Form.data2) return header.uint(form === Form.data1 ? 1 : 2);
  if (form === Form.data16) return header.take(16).toString('hex');
  throw new Error(`a line table has the unknown form ${form}`);
}

/** The addresses from the start of each run of code to where its program first names a file. */
function* rangesInFirstFile(program: Reader, header: Header): Iterable<[start: number, end: number]> {
  let start: number | undefined;
  let fileWasSet = false;
  for (const { address, setsFile, ends } of rowsOf(program, header)) {
    fileWasSet ||= setsFile;
    if (!fileWasSet) start ??= address;
    if (fileWasSet || ends) {
      // The linker moves the code that it discards to address 0.
      if (start) yield [start, address];
      start = undefined;
    }
    if (ends) fileWasSet = false;
  }
}

function* rowsOf(program: Reader, { instructionLength, lineRange, operandCounts }: Header) {
  const advanceOf = (opcode: number) => Math.floor((opcode - operandCounts.length - 1) / lineRange) * instructionLength;
  let address = 0;
  let setsFile = false;
  while (!program.isDone) {
    const opcode = program.uint(1);
    const isSpecial = opcode > operandCounts.length;
    const extended = opcode === Opcode.extended ? program.take(program.varint()) : undefined;
    if (isSpecial) address += advanceOf(opcode);
    else if (extended?.[0] === Extended.setAddress) address = extended.readUIntLE(1, 6);
    else if (opcode === Opcode.advance) address += program.varint() * instructionLength;
    else if (opcode === Opcode.constantAdvance) address += advanceOf(255);
    else if (opcode === Opcode.fixedAdvance) address += program.uint(2);
    else for (let left = operandCounts[opcode - 1] ?? 0; left > 0; left--) program.varint();

    setsFile ||= opcode === Opcode.setFile;
    const ends = extended?.[0] === Extended.endSequence;
    if (isSpecial || ends || opcode === Opcode.copy) {
      yield { address, setsFile, ends };
      setsFile = false;
    }
  }
}
