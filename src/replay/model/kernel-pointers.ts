/** A launch's `items` are pairs of a byte offset among its parameters and the address there. `index` is a pair's first. */
import type { Call } from '../../trace/call.js';

/** Larger structures are mostly tables of which a part is filled in; the rest holds whatever the stack held before. */
const TRUSTED_STRUCTURE_BYTES = 128;

/** The size of the parameter that holds the pointer; Infinity if that is not known. */
export function parameterSize({ kernel, items }: Call, index: number): number {
  if (!kernel) return Number.POSITIVE_INFINITY;
  const { paramOffsets, paramSizes } = kernel;
  const offset = items[index] as number;
  let at = paramOffsets.length - 1;
  while (at >= 0 && (paramOffsets[at] as number) > offset) at--;
  return (at < 0 ? undefined : paramSizes[at]) ?? Number.POSITIVE_INFINITY;
}

/** Whether the pointer is likely to be one that the program meant to pass. */
export function isTrusted(call: Call, index: number): boolean {
  return parameterSize(call, index) <= TRUSTED_STRUCTURE_BYTES;
}

/** Whether the pointer directly follows a lower one that is at least `lowest`, as the end of a range does its start. */
export function mayEndRange({ items }: Call, index: number, lowest: number): boolean {
  if (index < 2 || items[index - 2] !== (items[index] as number) - 8) return false;
  const start = items[index - 1] as number;
  return start >= lowest && start < (items[index + 1] as number);
}
