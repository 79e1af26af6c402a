import { loadAddon } from '../native/parts.js';
import type { DecodedChunk } from './raw/rows.js';

/** What native/decode exports. */
export interface Addon {
  decodeChunk(payload: Uint8Array): DecodedChunk;
  /** 64-bit values as pairs of halves; undefined if a varint is cut or too long. */
  decodeVarints(bytes: Uint8Array): Uint32Array | undefined;
  demangle(name: string): string;
}

export function addon(): Addon | undefined {
  return loadAddon() as Addon | undefined;
}

/** A C++ symbol as it is written in source. Any other name, and any name without the addon, is returned as it is. */
export function demangle(name: string): string {
  return addon()?.demangle(name) ?? name;
}
