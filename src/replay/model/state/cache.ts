/** Maps and searches are slow with keys as large as addresses, so recent lookups are kept by the key's low bits. */
const CACHE_BITS = 10;

export const CACHE_SIZE = 1 << CACHE_BITS;

export function lineOf(key: number): number {
  return Math.imul(key | 0, 0x9e3779b1) >>> (32 - CACHE_BITS);
}
