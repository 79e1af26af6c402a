/** What the reader accepts. docs/trace-format.md states the same figures. */
const MiB = 1 << 20;

export const limits = {
  /** Bytes in one chunk of a raw file, and in one definition. */
  recordBytes: MiB,
  /** Bytes in one section of a packed file, before or after decompression. */
  sectionBytes: 16 * MiB,
  /** The memory that one process's definitions are estimated to take. */
  definitionMemory: 1024 * MiB,
  /** A packed file's outlines and definitions may decompress to `freeBytes`, plus `expansion` times their size. */
  freeBytes: 32 * MiB,
  expansion: 200,
  /** Bytes of decoded chunks whose times overlap. */
  openChunkBytes: 1024 * MiB,
  /** Calls and marks in one block. */
  blockEntries: 1 << 16,
  /** Values in a list that several of a block's entries share. */
  sharedList: 1024,
  /** Faulty records after which the rest of a chunk is given up. */
  chunkFaults: 1024,
  /** Processes in one packed file. */
  processes: 1 << 17,
  functionId: 0xffff,
  /** How far a site's or thread's id may exceed their number, so that ids can index arrays. */
  idGap: 1 << 16,
  /** A function's parameters, and the columns of its items. */
  params: 256,
  /** Values in one call's items. */
  items: 1 << 18,
  deviceOrdinal: 1023,
  callDepth: 255,
  /** NVTX ranges pushed on one thread. */
  rangeDepth: 1024,
  /** NVTX ranges started and not ended. */
  startedRanges: 1 << 20,
  stackFrames: 4096,
  /** Source frames at one address. */
  inlinedFrames: 256,
  /** Nanoseconds: 104 days. */
  time: Number.MAX_SAFE_INTEGER,
  /** Distinct losses listed for one process. */
  losses: 32,
} as const;
