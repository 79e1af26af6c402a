/** Each entry point's `Function` message of trace.proto, less its id, as the recorder copies it into a trace. */
import type { EntryPoint } from '../../api/table.js';
import { functionMessage } from '../../trace/packed/describe.js';
import { encode } from '../../trace/schema.js';

export function encodeDefinition(entry: EntryPoint): Uint8Array {
  return encode('Function', functionMessage({ ...entry, id: 0, unknown: false }));
}

export function stringLiteral(bytes: Uint8Array): string {
  const characters = [...bytes].map((byte) => {
    const character = String.fromCharCode(byte);
    return /[\w.:]/.test(character) ? character : `\\${byte.toString(8).padStart(3, '0')}`;
  });
  return `"${characters.join('')}"`;
}
