/** Behaviour that differs between driver versions, as measured. Between measured versions the model has no opinion. */
import { CONTEXT_IS_DESTROYED, INVALID_VALUE, NOT_SUPPORTED, STREAM_DETACHED } from '../codes.js';
import type { MemoryKind } from './memory.js';

export interface DriverQuirks {
  /** What cuMemFreeAsync does with memory that is not stream-ordered: the error, or 0 where it is accepted. */
  readonly freeAsync: Partial<Record<MemoryKind, number>>;
  /** The same for a batch of copies in a thread that has no current context. */
  readonly batchWithoutContext?: number;
  /** A capture is still valid after cuStreamAddCallback has been refused on one of its streams. */
  readonly captureSurvivesCallback?: boolean;
  /** The results for a stream whose green context has been destroyed. */
  readonly detachedStream?: { readonly destroy: number; readonly use: number };
  /** A launch can have a shared-memory mode among its attributes. */
  readonly hasSharedMemoryMode?: boolean;
}

const measured: readonly { readonly from: number; readonly to: number; readonly quirks: DriverQuirks }[] = [
  {
    from: 0,
    to: 580,
    quirks: {
      freeAsync: { managed: NOT_SUPPORTED, pinned: INVALID_VALUE },
      batchWithoutContext: INVALID_VALUE,
      detachedStream: { destroy: CONTEXT_IS_DESTROYED, use: CONTEXT_IS_DESTROYED },
      hasSharedMemoryMode: false,
    },
  },
  {
    from: 595,
    to: Number.POSITIVE_INFINITY,
    quirks: {
      freeAsync: { managed: 0, pinned: 0 },
      batchWithoutContext: 0,
      captureSurvivesCallback: true,
      detachedStream: { destroy: 0, use: STREAM_DETACHED },
      hasSharedMemoryMode: true,
    },
  },
];

/** `version` is the user-mode driver's, as in 580.178.04. */
export function quirksOf(version: string | undefined): DriverQuirks {
  const branch = Number.parseInt(version ?? '', 10);
  return measured.find(({ from, to }) => branch >= from && branch <= to)?.quirks ?? { freeAsync: {} };
}
