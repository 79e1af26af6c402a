/** The vocabulary in which the call table, and so every trace, describes arguments. */

export const handleTypes = [
  'context',
  'greenContext',
  'stream',
  'event',
  'module',
  'library',
  /** A CUfunction or a CUkernel, which launches accept alike; for the runtime, a kernel's host stub. */
  'function',
  'array',
  'mipmappedArray',
  'pool',
  /** Physical memory from cuMemCreate. */
  'physical',
  'graph',
  'graphNode',
  'graphExec',
  /** NCCL's. */
  'communicator',
  /** Any other handle. */
  'handle',
] as const;

export type HandleType = (typeof handleTypes)[number];

/** What goes when its context does. Pools, physical memory, libraries and graphs do not. */
export const contextOwnedTypes: ReadonlySet<string> = new Set(['stream', 'event', 'module', 'array', 'mipmappedArray']);

export type ValueType =
  | HandleType
  | 'int'
  | 'uint'
  /** A count of bytes. */
  | 'size'
  | 'flags'
  | 'float'
  | 'device'
  /** An address in memory that CUDA may know: device, managed, pinned or pageable. */
  | 'pointer'
  /** A value that means nothing outside its run: the address of a structure or a callback, a unique id, a hash. */
  | 'opaque'
  /** The id of a string in the trace. */
  | 'text'
  | `enum:${string}`;

export type Role =
  /** The call reads or writes the memory behind this pointer or array. */
  | 'read'
  | 'written'
  /** The call makes or ends this allocation or handle. */
  | 'created'
  | 'destroyed'
  /** An output that differs between equal runs: free memory, elapsed time. */
  | 'volatile';

export interface Param {
  readonly name: string;
  readonly type: ValueType;
  readonly out: boolean;
  readonly role: Role | undefined;
}

export function isHandleType(type: ValueType): type is HandleType {
  return (handleTypes as readonly string[]).includes(type);
}
