/** How the files in this folder describe what functions do. */
import type { Traits } from '../../../api/traits.js';
import type { FunctionInfo } from '../../../trace/call.js';
import type { Model } from '../model.js';
import type { Step } from '../step.js';

export interface Handlers {
  /** States the call's own preconditions, then applies what it releases or submits. Runs whatever the result. */
  enter?(step: Step): void;
  /** Applies what a successful call acquires. */
  leave?(step: Step): void;
}

/**
 * What a function does beyond what its row in the call table says. From the row alone, the model checks the handles
 * that a call is given, and follows those that it creates and destroys.
 */
export interface Semantics {
  /** Their names, or a trait that they share. */
  readonly functions: readonly string[] | keyof Traits;
  /**
   * `driver`: only that it is initialised. `context`: a live current one. `stream`: the one it names, or else the
   * default stream, which needs a context in turn.
   */
  readonly needs: 'nothing' | 'driver' | 'context' | 'stream';
  /** It puts something into its stream. */
  readonly submits?: boolean;
  /** A graph capture forbids it, unless the modes are relaxed. */
  readonly unsafe?: boolean;
  /** It cannot go into a stream that is being captured. */
  readonly uncapturable?: boolean;
  /** It needs no current context, but fails if the current one is dead or has faulted. */
  readonly mindsCurrent?: boolean;
  /** It still works after a sticky fault. */
  readonly survivesFault?: boolean;
  /** It can fail for reasons that the model does not know, so success is never predicted. */
  readonly open?: boolean;
  /** Called once for each function of a process, to look its parameters up. */
  bind?(model: Model, fn: FunctionInfo): Handlers;
}
