/** What a domain's folder gives the model. */
import type { ReadonlyDeep } from '../../base/readonly-deep.js';
import type { FunctionInfo, Mark } from '../../trace/call.js';
import type { Model } from './model.js';
import type { ThreadState } from './state/threads.js';
import type { Step } from './step.js';

/** Follows one domain's calls in one process. */
export interface DomainInterpreter {
  /** States the call's preconditions, then applies what it releases and submits. */
  enter(step: Step): void;
  /** The call has returned. */
  leave(step: Step): void;
  mark?(mark: Mark, thread: ThreadState): void;
}

export interface DomainModel {
  /** Without this, the domain's calls change nothing and none is predicted. */
  interpret?(model: Model): DomainInterpreter;
  /** Whether it knows what a function does. The summary names those that were called and are not known. */
  knows(fn: FunctionInfo): boolean;
  /** Whether it dealt with the trouble of a call beneath its own, so that the program never saw that. */
  absorbs?(step: ReadonlyDeep<Step>): boolean;
}
