/** Which work has used which bytes of a piece of memory. */
import type { Stream, Work } from './resources.js';

/**
 * An `argument` is one address that a kernel was given: what the kernel does there, and how far, is unknown. A
 * `boundary` is such an address that may instead be the end of the allocation before, and an `output` one where there is
 * evidence that the kernel writes.
 */
export type AccessKind = 'read' | 'write' | 'argument' | 'output' | 'boundary' | 'alloc' | 'free';

/** Some bytes, and what is done with them. */
export interface Extent {
  readonly kind: AccessKind;
  readonly from: number;
  readonly to: number;
  /** For a pitched access, rows of `width` bytes begin every `pitch`. Both are 0 for a contiguous one. */
  readonly pitch: number;
  readonly width: number;
  /** An argument that may mark the end of the range before it rather than the start of its own. */
  readonly maybeEnd: boolean;
}

export interface MemoryAccess extends Extent {
  readonly work: Work;
}

/** Other streams that are remembered. The limit can hide a race, never invent one. */
const STREAM_LIMIT = 32;

/** One stream's accesses to a piece of memory. That of the stream which used it last leads to the others'. */
export class AccessLog {
  /** The latest by copies, memsets and graphs, and in a tensor by launches too; oldest first. */
  accesses: MemoryAccess[] = [];
  /**
   * The sequences of the first and the latest launch that pointed into it. Launches are most of all work and never race
   * with each other, so their accesses are worked out from the stream's pending work only when needed.
   */
  firstLaunch = 0;
  latestLaunch = 0;
  latest = 0;
  /** The logs of other streams on which some access may not have finished, oldest first. */
  others: AccessLog[] | undefined = undefined;

  constructor(readonly stream: Stream) {}
}

/** The log of the work's own stream, which then leads to the others. Those whose work is all complete are dropped. */
export function logFor(latest: AccessLog | undefined, { stream, sequence }: Work): AccessLog {
  const own = !latest
    ? new AccessLog(stream)
    : latest.stream === stream && !latest.others
      ? latest
      : promote(latest, stream);
  own.latest = sequence;
  return own;
}

function promote(latest: AccessLog, stream: Stream): AccessLog {
  const logs = latest.others ?? [];
  logs.push(latest);
  latest.others = undefined;
  const own = logs.find((log) => log.stream === stream) ?? new AccessLog(stream);
  const others = logs.filter((log) => log !== own && log.latest > log.stream.completed);
  if (others.length > STREAM_LIMIT) others.shift();
  own.others = others.length > 0 ? others : undefined;
  return own;
}
