import type { WaitKind } from '../../model/blocking.js';
import type { Step, Work } from '../../model/view.js';

/** A call that took far longer than such a call does, with the reason. */
export interface Stall {
  readonly step: Step;
  /** Why the call waits for the GPU itself. Undefined if it was only held up by another thread's call. */
  readonly kind: WaitKind | undefined;
  /** The unfinished work that can have kept it waiting, in order of submission. */
  readonly works: readonly Work[];
  /** Those of them that are another thread's, on streams that this one has nothing to do with. */
  readonly unrelated: readonly Work[];
  /** Another thread's blocked call, behind which it queued. */
  readonly blocker: Stall | undefined;
  readonly lostNs: number;
  /** An explicit wait for which the thread's own kernels may be as much to blame as the unrelated work. */
  readonly mayBeOwnWork?: boolean;
  /** Why an explicit wait that covered other threads' work is not blamed on any of it. */
  readonly excuse?: string;
}
