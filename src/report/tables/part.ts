/** Writes one part of a table as Parquet, a row group at a time. */
import { ByteWriter, ParquetWriter, schemaFromColumnData } from 'hyparquet-writer';
import type { Column, Table, Value } from './tables.js';

/** Bounds memory, and the time between two looks for a signal. */
export const ROWS_A_GROUP = 1 << 16;

const parquetTypes = {
  text: 'STRING',
  int: 'INT64',
  double: 'DOUBLE',
  boolean: 'BOOLEAN',
  timestamp: 'TIMESTAMP',
} as const satisfies Record<Column<never>[0], string>;

class StreamWriter extends ByteWriter {
  constructor(private readonly write: (bytes: Uint8Array) => void) {
    super();
  }

  flush(): void {
    this.write(this.getBytes());
    this.index = 0;
  }

  override finish(): void {
    this.flush();
  }
}

export class Part<Row> {
  rows = 0;
  readonly #columns;
  readonly #writer: ParquetWriter;

  constructor(table: Table<Row>, write: (bytes: Uint8Array) => void) {
    this.#columns = Object.entries(table).map(([name, [type, valueIn]]) => ({
      name,
      type: parquetTypes[type],
      valueIn,
      data: [] as (Value | bigint)[],
    }));
    const schema = schemaFromColumnData({ columnData: this.#columns });
    this.#writer = new ParquetWriter({ writer: new StreamWriter(write), schema });
  }

  add(row: Row): void {
    for (const { type, valueIn, data } of this.#columns) {
      const value = valueIn(row) ?? null;
      data.push(type === 'INT64' && typeof value === 'number' ? integerOf(value) : value);
    }
    if (++this.rows % ROWS_A_GROUP === 0) this.#writeGroup();
  }

  finish(): void {
    this.#writeGroup();
    this.#writer.finish();
  }

  #writeGroup(): void {
    this.#writer.write({ columnData: this.#columns, rowGroupSize: ROWS_A_GROUP });
    for (const column of this.#columns) column.data = [];
  }
}

/** A count of -1, passed as a size_t, comes out as -1. */
function integerOf(value: number): bigint {
  return Number.isSafeInteger(value) ? BigInt(value) : BigInt.asIntN(64, BigInt(Math.round(value)));
}
