import { BY_RUNTIME, type Call, hasFailed, NO_RESULT } from '../../trace/call.js';
import { isFailure, isStickyFault, LAUNCH_OUT_OF_RESOURCES, OUT_OF_MEMORY, SUCCESS } from './codes.js';
import type { Context, ThreadState } from './contexts.js';
import type { MemoryKind } from './memory.js';
import type { Point, Stream, Work } from './order.js';
import type { Resource } from './resource.js';
import type { Violation } from './violation.js';

/** What the model expects of a call, from state alone. Not-ready counts as success. */
export type Prediction = 'success' | 'failure' | 'undefined' | 'none';

export type Place = MemoryKind | 'pageable' | 'array' | 'unknown';

export interface Transfer {
  /** Undefined for a memset. */
  readonly from: Place | undefined;
  readonly to: Place;
  readonly bytes: number;
  /** The function takes a stream. */
  readonly async: boolean;
}

export type Change =
  | { readonly kind: 'created' | 'ended'; readonly resource: Resource }
  | { readonly kind: 'switched'; readonly context: Context | undefined }
  | { readonly kind: 'submitted'; readonly work: Work }
  | { readonly kind: 'captured'; readonly stream: Stream }
  | { readonly kind: 'completed'; readonly stream: Stream };

const NO_VIOLATIONS: readonly Violation[] = [];

/** One call on its way through the model. Most of it is filled in on entry; what the call acquires, on return. */
export class Step {
  /** The stream that the call names or implies. */
  stream: Stream | undefined = undefined;
  /** What the call is chiefly about: the allocation or handle that it makes, ends or first names. */
  subject: Resource | undefined = undefined;
  /** The work that it submitted. Captured work is not submitted. */
  work: Work | undefined = undefined;
  /** What is complete once it has returned success. */
  awaited: readonly Point[] | undefined = undefined;
  transfer: Transfer | undefined = undefined;
  /** It is the first launch of its kernel in its context, and so may have to load it. */
  firstLaunch = false;
  violations: readonly Violation[] = NO_VIOLATIONS;
  /** Something that the result depends on is unknown to the model, so a call without violations may still fail. */
  open = false;
  /** Another thread changed what the call depends on while it ran, so any result is possible and none is blamed. */
  contended = false;
  /** What the call changed, if the model keeps a journal. */
  changes: Change[] | undefined = undefined;

  constructor(
    readonly call: Call,
    readonly thread: ThreadState,
    /** The context that was current on entry. */
    readonly context: Context | undefined,
  ) {}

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

  violate(violation: Violation): void {
    this.violations = [...this.violations, violation];
  }

  /** States that the driver does not, or may not, refuse the violations from this position on. */
  excuse(from: number, outcome: 'accepts' | 'open'): void {
    if (from === this.violations.length) return;
    this.violations = this.violations.map((violation, at) => (at < from ? violation : { ...violation, outcome }));
  }

  /** States a plain reason for which the driver refuses the call. */
  refuse(result: number, why: string, resource?: Resource): void {
    this.violate({ kind: 'invalid', why, resource, outcome: [result] });
  }

  /** States that the driver refuses a null pointer or handle, such as a failed allocation or creation leaves behind. */
  refuseNull(result: number, what: string): void {
    this.violate({ kind: 'null-argument', what, outcome: [result] });
  }

  get prediction(): Prediction {
    if (this.contended) return 'none';
    let prediction: Prediction = this.open ? 'none' : 'success';
    for (const { outcome } of this.violations) {
      if (outcome === 'undefined') return 'undefined';
      if (typeof outcome !== 'string') prediction = 'failure';
      else if (outcome === 'open' && prediction === 'success') prediction = 'none';
    }
    return prediction;
  }

  /** The results that a predicted failure may have. */
  get predictedResults(): readonly number[] {
    return [...new Set(this.violations.flatMap(({ outcome }) => (typeof outcome === 'string' ? [] : outcome)))];
  }

  /** The driver did what the model ruled out. Running out of resources and asynchronous faults are never ruled out. */
  get diverged(): boolean {
    const { result } = this.call;
    if (!isFailure(result)) return this.violations.length > 0 && this.returned && this.prediction === 'failure';
    if (result === OUT_OF_MEMORY || result === LAUNCH_OUT_OF_RESOURCES || isStickyFault(result)) return false;
    return this.prediction === 'success';
  }
}
