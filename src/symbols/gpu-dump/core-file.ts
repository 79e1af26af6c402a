/**
 * Reads a GPU core dump: an ELF file whose sections are tables, laid out in CUDA's cudacoredump.h. A section's `link` and
 * `info` are the table and the row that it belongs to. Rows grow with the driver, so later fields may be missing.
 */
import { groupBy, least } from '../../base/collections.js';
import { type DeviceFrame, Exception, type Grid, MAX_GRID_POINTERS, mayBeAddress } from '../../trace/gpu-dump.js';
import { type ElfFile, type ElfSection, u64 } from '../elf.js';
import { sourceAt } from './device-code.js';

const FIRST_TYPE = 0x80000000;
const Table = {
  module: 7,
  device: 9,
  context: 10,
  sm: 11,
  grid: 12,
  block: 13,
  warp: 14,
  lane: 15,
  modules: 16,
  params: 18,
  meta: 22,
} as const;

/** Offsets in the rows. */
const Device = { ordinal: 24 } as const;
const GridRow = { id: 0, entry: 24, module: 32, dimensions: 72 } as const;
const Sm = { exception: 8, hasErrorPc: 12, errorPc: 16 } as const;
const Block = { grid: 0, index: 8 } as const;
const Warp = { errorPc: 0, activeLanes: 16, isAtBreakpoint: 20, hasErrorPc: 24 } as const;
const Lane = { pc: 0, number: 16, index: 20, exception: 32 } as const;
const Meta = { seconds: 28 } as const;

/** A GPU runs at most 128 kernels at once. With this, what is kept of a dump fits one definition. */
const MAX_GRIDS = 128;
const MAX_FRAMES = 16;

interface Row {
  readonly table: number;
  readonly index: number;
  readonly bytes: Buffer;
}

type Position = Pick<Grid, 'exception' | 'block' | 'thread'> & { readonly pc: number };

/** Its methods throw where the file is malformed. */
export class CoreFile {
  private readonly children: ReadonlyMap<string, readonly (readonly [number, ElfSection])[]>;

  constructor(private readonly file: ElfFile) {
    const wanted: readonly number[] = Object.values(Table);
    const tables = [...file.sections.entries()].filter(([, { type }]) => wanted.includes(type - FIRST_TYPE));
    const keyOf = ([, { type, link, info }]: readonly [number, ElfSection]) => `${type - FIRST_TYPE} ${link} ${info}`;
    this.children = new Map(groupBy(tables, keyOf).map((group) => [keyOf(group[0]), group]));
  }

  /** The table of sections is the last thing in the file, so one that is cut has no tables at all. */
  get isWhole(): boolean {
    return this.devices().length > 0;
  }

  /** The handles of the process's contexts. */
  get contexts(): number[] {
    return this.devices().flatMap((device) => this.rows(Table.context, device).map(({ bytes }) => u64(bytes, 0)));
  }

  /** In milliseconds since 1970, to the second below. Undefined for an older driver. */
  get time(): number | undefined {
    const [meta] = this.sections(Table.meta);
    return meta && this.file.contents(meta[1]).readUInt32LE(Meta.seconds) * 1000;
  }

  /** Those that faulted first. */
  grids(): Grid[] {
    const found = this.devices().flatMap((device) => {
      const positions = this.positions(device);
      return this.rows(Table.grid, device).map((row) => ({
        device,
        row,
        at: positions.get(u64(row.bytes, GridRow.id)),
      }));
    });
    return found
      .sort((a, b) => Number(Boolean(b.at?.exception)) - Number(Boolean(a.at?.exception)))
      .slice(0, MAX_GRIDS)
      .map(({ device, row, at }) => ({
        id: u64(row.bytes, GridRow.id),
        device: device.bytes.readUInt32LE(Device.ordinal),
        dimensions: wordsAt(row.bytes, GridRow.dimensions, 6),
        pointers: this.pointers(row),
        exception: at?.exception ?? 0,
        block: at?.block ?? [],
        thread: at?.thread ?? [],
        ...this.code(device, row, at?.pc),
      }));
  }

  /** By grid: the first of its warps that faulted, or else the first that ran. */
  private positions(device: Row): Map<number, Position> {
    const positions = new Map<number, Position>();
    for (const sm of this.rows(Table.sm, device)) {
      const warps = this.rows(Table.block, sm).flatMap((block) =>
        this.rows(Table.warp, block).map((warp) => [u64(block.bytes, Block.grid), this.position(block, warp)] as const),
      );
      const exited = warps.some(([, { exception }]) => exception) ? [] : this.exitedWarp(device, sm);
      for (const [grid, position] of [...warps, ...exited]) {
        const known = positions.get(grid);
        positions.set(grid, (known && least([known, position], precedence)) || position);
      }
    }
    return positions;
  }

  private position(block: Row, warp: Row): Position {
    const lanes = this.rows(Table.lane, warp).map(({ bytes }) => bytes);
    const faulted = lanes.filter((lane) => lane.readUInt32LE(Lane.exception) !== 0);
    const mask = warp.bytes.readUInt32LE(Warp.activeLanes);
    const active = lanes.find((lane) => (mask >>> lane.readUInt32LE(Lane.number)) & 1);
    // A trap raises no exception in a dump. It stops its warp as a breakpoint does, but at the next instruction.
    const trap = warp.bytes.readUInt32LE(Warp.isAtBreakpoint) ? Exception.illegalInstruction : 0;
    const [first, last] = [faulted[0] ?? active ?? lanes[0], faulted.length > 1 ? faulted.at(-1) : undefined];
    // A thread runs on for a few instructions after most faults.
    const hasErrorPc = warp.bytes.readUInt32LE(Warp.hasErrorPc) !== 0;
    return {
      exception: first?.readUInt32LE(Lane.exception) || trap,
      block: wordsAt(block.bytes, Block.index, 3),
      thread: [first, last].flatMap((lane) => (lane ? wordsAt(lane, Lane.index, 3) : [])),
      pc: hasErrorPc ? u64(warp.bytes, Warp.errorPc) : first ? u64(first, Lane.pc) - (trap ? 1 : 0) : 0,
    };
  }

  /** An SM remembers the fault of a warp that has exited since. Its grid is known only if one alone has that code. */
  private exitedWarp(device: Row, { bytes }: Row): (readonly [number, Position])[] {
    const exception = bytes.length >= Sm.errorPc + 8 ? bytes.readUInt32LE(Sm.exception) : 0;
    if (!exception) return [];
    const pc = bytes.readUInt32LE(Sm.hasErrorPc) ? u64(bytes, Sm.errorPc) : 0;
    const grids = this.rows(Table.grid, device);
    const holds = (grid: Row) => {
      const entry = u64(grid.bytes, GridRow.entry);
      const names = pc >= entry ? this.moduleOf(device, grid)?.functionsAt([entry, pc]) : undefined;
      return names?.has(pc) && names.get(pc) === names.get(entry);
    };
    const [grid, other] = grids.length > 1 ? grids.filter(holds) : grids;
    return grid && !other ? [[u64(grid.bytes, GridRow.id), { exception, block: [], thread: [], pc }]] : [];
  }

  private pointers(grid: Row): number[] {
    const [params] = this.sections(Table.params, grid);
    const bytes = params ? this.file.contents(params[1]) : Buffer.alloc(0);
    const pairs: number[] = [];
    for (let offset = 0; offset + 8 <= bytes.length && pairs.length < 2 * MAX_GRID_POINTERS; offset += 8) {
      const word = u64(bytes, offset);
      if (mayBeAddress(word)) pairs.push(offset, word);
    }
    return pairs;
  }

  /** A launch can still be told by the rest where its module cannot be read. */
  private code(device: Row, grid: Row, pc = 0): { kernel: string; source: DeviceFrame[] } {
    const code = { kernel: '', source: [] as DeviceFrame[] };
    try {
      const [module, entry] = [this.moduleOf(device, grid), u64(grid.bytes, GridRow.entry)];
      code.kernel = module?.functionsAt([entry]).get(entry) ?? '';
      if (module && pc) code.source = sourceAt(module, pc).slice(0, MAX_FRAMES);
    } catch {
      // What was read before stands.
    }
    return code;
  }

  private moduleOf(device: Row, grid: Row): ElfFile | undefined {
    const row = this.rows(Table.context, device)
      .flatMap((context) => this.rows(Table.modules, context))
      .find(({ bytes }) => u64(bytes, 0) === u64(grid.bytes, GridRow.module));
    const [image] = row ? this.sections(Table.module, row) : [];
    return image && this.file.embedded(image[1]);
  }

  private devices(): Row[] {
    return this.rows(Table.device);
  }

  private sections(type: number, parent?: Row) {
    return this.children.get(`${type} ${parent?.table ?? 0} ${parent?.index ?? 0}`) ?? [];
  }

  private rows(type: number, parent?: Row): Row[] {
    return this.sections(type, parent).flatMap(([table, section]) => {
      const [bytes, size] = [this.file.contents(section), section.entrySize];
      if (bytes.length < section.size || (bytes.length > 0 && size < 8))
        throw new Error(`${section.name} is malformed`);
      const length = bytes.length && Math.floor(bytes.length / size);
      return Array.from({ length }, (_, index) => ({
        table,
        index,
        bytes: bytes.subarray(index * size, (index + 1) * size),
      }));
    });
  }
}

/** A fault comes first, then a known thread, and then the lowest block, so that two runs name the same. */
function precedence({ exception, block: [x = 0, y = 0, z = 0], thread }: Position): number {
  const order = (z * 2 ** 16 + y) * 2 ** 16 + x;
  return (exception ? 0 : 2 ** 51) + (thread.length > 0 ? order : 2 ** 50);
}

function wordsAt(bytes: Buffer, offset: number, length: number): number[] {
  return Array.from({ length }, (_, index) => bytes.readUInt32LE(offset + 4 * index));
}
