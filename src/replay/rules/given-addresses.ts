/** The addresses that a copy, a memset or a launch is given, whether or not the model knows the memory there. */
import type { Param } from '../../api/types.js';
import type { Call } from '../../trace/call.js';
import { hasKernelPointers, isTrusted } from '../model/kernel-pointers.js';

export interface GivenAddress {
  readonly address: number;
  /** What a kernel does with an `argument` is unknown. */
  readonly use: 'read' | 'write' | 'argument';
}

function transferred(values: readonly number[], columns: readonly Param[]): GivenAddress[] {
  return values.flatMap((address, slot): GivenAddress[] => {
    const role = columns[slot % columns.length]?.role;
    if (address === 0 || (role !== 'read' && role !== 'written')) return [];
    return [{ address, use: role === 'read' ? 'read' : 'write' }];
  });
}

/** Of a kernel's parameters, only those that the program is likely to have meant. */
export function addressesGivenTo(call: Call): GivenAddress[] {
  const { fn, args, items } = call;
  if (!hasKernelPointers(fn)) return [...transferred(args, fn.params), ...transferred(items, fn.items)];
  return items.flatMap((address, index): GivenAddress[] =>
    index % 2 === 1 && isTrusted(call, index - 1) ? [{ address, use: 'argument' }] : [],
  );
}
