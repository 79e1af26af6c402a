import { BY_RUNTIME, type Call, hasFailed, NO_RESULT } from '../../trace/call.js';
import { SUCCESS } from './codes.js';
import { Preconditions } from './preconditions.js';
import type { Issued } from './state/communicators.js';
import type { MemoryKind } from './state/memory.js';
import type { Context, Point, Resource, Stream, Work } from './state/resources.js';
import type { ThreadState } from './state/threads.js';

export type TransferSide = MemoryKind | 'pageable' | 'array' | 'foreign' | 'unknown';

export interface Transfer {
  /** Undefined for a memset. */
  readonly from: TransferSide | undefined;
  readonly to: TransferSide;
  readonly bytes: number;
  /** The function takes a stream. */
  readonly async: boolean;
}

export type StateChange =
  | { readonly kind: 'created' | 'ended'; readonly resource: Resource }
  | { readonly kind: 'switched'; readonly context: Context | undefined }
  | { readonly kind: 'submitted'; readonly work: Work }
  | { readonly kind: 'captured'; readonly stream: Stream }
  | { readonly kind: 'completed'; readonly stream: Stream };

/** One call, and what it did in the model. Most of it is filled in on entry; what the call acquires, on return. */
export class Step extends Preconditions {
  /** The stream that the call names or implies. */
  stream: Stream | undefined = undefined;
  /** What the call is chiefly about: the allocation or handle that it makes, ends or first names. */
  subject: Resource | undefined = undefined;
  /** The work that it submitted. Captured work is not submitted. */
  work: Work | undefined = undefined;
  /** What is complete once it has returned success. */
  awaited: readonly Point[] | undefined = undefined;
  transfer: Transfer | undefined = undefined;
  /** The collectives, sends and receives that it issued: its own, or those of the graph that it launched. */
  issued: readonly Issued[] | undefined = undefined;
  /** It is the first launch of its kernel in its context, and so may have to load it. */
  firstLaunch = false;
  /** What the call changed, if the model keeps a journal. */
  changes: StateChange[] | undefined = undefined;

  constructor(
    readonly call: Call,
    readonly thread: ThreadState,
    /** The context that was current on entry. */
    readonly context: Context | undefined,
  ) {
    super();
  }

  get succeeded(): boolean {
    return this.call.result === SUCCESS;
  }

  get failed(): boolean {
    return hasFailed(this.call);
  }

  get returned(): boolean {
    return this.call.result !== NO_RESULT;
  }

  get byRuntime(): boolean {
    return (this.call.flags & BY_RUNTIME) !== 0 || this.call.parent?.fn.domain.forwards === true;
  }

  /** The context in which the call acts: its stream's, or else the current one. */
  get home(): Context | undefined {
    return this.stream ? this.stream.context : this.context;
  }
}
