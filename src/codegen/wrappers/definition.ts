/** Each entry point's `Function` message of trace.proto, less its id, as the recorder copies it into a trace. */
import type { EntryPoint } from '../../api/table.js';
import type { Param } from '../../api/types.js';

function varint(value: number): number[] {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...varint(value >>> 7)];
}

function bytesField(field: number, bytes: readonly number[]): number[] {
  return [(field << 3) | 2, ...varint(bytes.length), ...bytes];
}

function stringField(field: number, text: string | undefined): number[] {
  return text ? bytesField(field, [...Buffer.from(text)]) : [];
}

function boolField(field: number, value: boolean): number[] {
  return value ? [field << 3, 1] : [];
}

function encodeParam({ name, type, out, role }: Param): number[] {
  return [...stringField(1, name), ...stringField(2, type), ...boolField(3, out), ...stringField(4, role)];
}

export function encodeDefinition(entry: EntryPoint): number[] {
  return [
    ...stringField(2, entry.name),
    ...stringField(3, entry.symbol),
    ...boolField(5, entry.perThreadStream),
    ...entry.params.flatMap((param) => bytesField(7, encodeParam(param))),
    ...entry.items.flatMap((column) => bytesField(8, encodeParam(column))),
    ...stringField(9, entry.domain.name),
  ];
}

export function stringLiteral(bytes: readonly number[]): string {
  const characters = bytes.map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w.:]/.test(character) ? character : `\\${byte.toString(8).padStart(3, '0')}`;
  });
  return `"${characters.join('')}"`;
}
