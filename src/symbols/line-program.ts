/** Decodes DWARF's line tables, versions 2 to 5. It throws on one that it cannot read. */
import { isAbsolute, join } from 'node:path';
import { textAt } from './elf.js';

const Form = { data2: 0x05, string: 0x08, data1: 0x0b, udata: 0x0f, data16: 0x1e, lineString: 0x1f } as const;
const Content = { path: 1, directory: 2 } as const;
const Opcode = {
  extended: 0,
  copy: 1,
  advance: 2,
  advanceLine: 3,
  setFile: 4,
  constantAdvance: 8,
  fixedAdvance: 9,
} as const;
const Extended = { endSequence: 1, setAddress: 2, nvidiaInlinedCall: 0x90 } as const;

export interface Row {
  readonly address: number;
  /** A place in the unit's `files`. */
  readonly file: number;
  readonly line: number;
  /** In a GPU's code, the row of the call that was inlined here, counting from 1 in its sequence; otherwise 0. */
  readonly inlinedAt: number;
  /** The program has named a file since the row before. */
  readonly setsFile: boolean;
  /** It is the first address after its sequence. */
  readonly ends: boolean;
}

export interface Unit {
  readonly version: number;
  readonly files: readonly string[];
  /** Decoded as they are asked for, once. */
  readonly rows: Iterable<Row>;
}

interface Header {
  readonly instructionLength: number;
  readonly lineBase: number;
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

  signedVarint(): number {
    const start = this.at;
    const value = this.varint();
    const range = 128 ** (this.at - start);
    return value < range / 2 ? value : value - range;
  }

  text(): string {
    return textAt(this.take(this.bytes.subarray(this.at).indexOf(0) + 1), 0);
  }
}

/** `texts` is .debug_line_str, which only version 5 has. */
export function* unitsOf(table: Buffer, texts: Buffer = Buffer.alloc(0)): Iterable<Unit> {
  for (const units = new Reader(table); !units.isDone; ) {
    const unit = new Reader(units.take(units.uint(4)));
    const version = unit.uint(2);
    if (version < 2 || version > 5) continue;
    const header = readHeader(unit, version, texts);
    yield { version, files: header.files, rows: rowsOf(unit, header) };
  }
}

/** Leaves the reader at the unit's program. */
function readHeader(unit: Reader, version: number, texts: Buffer): Header {
  if (version === 5) unit.take(2); // the sizes of an address and of a segment selector
  const header = new Reader(unit.take(unit.uint(4)));
  const instructionLength = header.uint(1);
  header.take(version < 4 ? 1 : 2);
  const lineBase = header.take(1).readInt8();
  const [lineRange = 1, firstSpecial = 1] = header.take(2);
  const operandCounts = header.take(firstSpecial - 1);
  const files = version === 5 ? readFiles(header, texts) : readOldFiles(header);
  return { instructionLength, lineBase, lineRange, operandCounts, files };
}

function readFiles(header: Reader, texts: Buffer): string[] {
  const [root = '', ...others] = readEntries(header, texts).map(({ path }) => path);
  const directories = [root, ...others.map((path) => within(root, path))];
  return readEntries(header, texts).map(({ path, directory }) => within(directories[directory] ?? '', path));
}

/** Before version 5 both lists count from 1, and end with an empty name. */
function readOldFiles(header: Reader): string[] {
  const [directories, files] = [[''], ['']];
  for (let path = header.text(); path; path = header.text()) directories.push(path);
  for (let path = header.text(); path; path = header.text()) {
    const [directory] = [header.varint(), header.varint(), header.varint()];
    files.push(within(directories[directory] ?? '', path));
  }
  return files;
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

function* rowsOf(program: Reader, { instructionLength, lineBase, lineRange, operandCounts }: Header): Iterable<Row> {
  const firstSpecial = operandCounts.length + 1;
  const advanceOf = (opcode: number) => Math.floor((opcode - firstSpecial) / lineRange) * instructionLength;
  const first = { address: 0, file: 1, line: 1, inlinedAt: 0, setsFile: false, ends: false };
  for (let row = { ...first }; !program.isDone; ) {
    const opcode = program.uint(1);
    if (opcode >= firstSpecial) {
      row.address += advanceOf(opcode);
      row.line += lineBase + ((opcode - firstSpecial) % lineRange);
    } else if (opcode === Opcode.extended) applyExtended(program.take(program.varint()), row);
    else if (opcode === Opcode.advance) row.address += program.varint() * instructionLength;
    else if (opcode === Opcode.advanceLine) row.line += program.signedVarint();
    else if (opcode === Opcode.setFile) Object.assign(row, { file: program.varint(), setsFile: true });
    else if (opcode === Opcode.constantAdvance) row.address += advanceOf(255);
    else if (opcode === Opcode.fixedAdvance) row.address += program.uint(2);
    else for (let left = operandCounts[opcode - 1] ?? 0; left > 0; left--) program.varint();

    if (opcode >= firstSpecial || row.ends || opcode === Opcode.copy) {
      yield row;
      row = row.ends ? { ...first } : { ...row, setsFile: false };
    }
  }
}

function applyExtended(bytes: Buffer, row: { address: number; inlinedAt: number; ends: boolean }): void {
  if (bytes[0] === Extended.endSequence) row.ends = true;
  else if (bytes[0] === Extended.setAddress) row.address = bytes.readUIntLE(1, 6);
  else if (bytes[0] === Extended.nvidiaInlinedCall) row.inlinedAt = new Reader(bytes.subarray(1)).varint();
}
