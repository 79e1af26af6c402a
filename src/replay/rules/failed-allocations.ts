/**
 * Holds a failed allocation back until it is known whether the program got over it.
 *
 * Where the program's own code gets the result, a later allocation that succeeds on the thread shows that it did, unless
 * the null pointer is used after all. A Python framework raises an exception instead, and the handlers that this runs
 * through may still allocate on their way out. So there the same line must succeed, or much more work follow.
 */
import { obtain } from '../../base/collections.js';
import { type Call, outermost } from '../../trace/call.js';
import { lineKeyOf } from '../describe.js';
import type { Step, ThreadState } from '../model/view.js';
import { frameworkOf } from './libraries.js';
import type { Checker, Draft } from './rule.js';

const HELD_LIMIT = 100;
/** A program that launches this many more kernels is not merely on its way out. */
const LAUNCHES_AFTER_DEATH = 100;

/** One request that failed. A framework's allocator may ask the driver several times before it gives up itself. */
export interface FailedAllocation {
  readonly steps: [Step, ...Step[]];
  /** What `api-error` says of it. */
  readonly draft: Draft;
  /** The program hears of it as an exception. */
  readonly raises: boolean;
  /** The process's launches before it. */
  readonly launches: number;
  /** Shared by those of one thread with no success between them. */
  readonly run: object;
  /** The process's first refusals, whatever came of them. */
  readonly refusals: readonly Call[];
}

/** `died`: the process failed soon after, or used the null pointer. `gave-up`: nothing shows that it coped, or that. */
export type Outcome = 'died' | 'gave-up';

/** Whether the process exited, and is not known to have failed. */
export function endedWell({ process: { ending } }: Checker): boolean {
  return ending.kind === 'exit' && !ending.code;
}

export class FailedAllocations {
  readonly #held = new Map<ThreadState, FailedAllocation[]>();
  /** The latest that was followed only by another line's success. */
  readonly #passedOver = new Map<ThreadState, FailedAllocation>();
  readonly #refusals: Call[] = [];
  /** How much work had been submitted at the latest of them, and whether any other call has failed since. */
  #sequence = 0;
  #failedSince = false;

  constructor(
    private readonly checker: Checker,
    private readonly blame: (failure: FailedAllocation, outcome: Outcome) => void,
  ) {}

  /** Whether this is the runtime's call around one that is held. */
  covers({ thread, call }: Step): boolean {
    return this.#held.get(thread)?.some(({ steps }) => steps.some((step) => outermost(step.call) === call)) ?? false;
  }

  hold(step: Step, draft: Draft): void {
    const { order } = this.checker.model;
    const held = obtain(this.#held, step.thread, () => []);
    const latest = held.at(-1);
    this.#sequence = order.sequence;
    this.#failedSince = false;
    if (latest?.raises && !latest.steps.at(-1)?.call.fn.domain.reported && this.#isAtLineOf(latest, step.call)) {
      if (latest.steps.push(step) > HELD_LIMIT) latest.steps.splice(1, 1);
      return;
    }
    if (this.#refusals.length < HELD_LIMIT) this.#refusals.push(step.call);
    const raises = frameworkOf(this.checker, step.call) !== undefined;
    const failure: FailedAllocation = {
      steps: [step],
      draft,
      raises,
      launches: order.launches,
      run: latest?.run ?? {},
      refusals: this.#refusals,
    };
    if (held.length < HELD_LIMIT) held.push(failure);
    else this.blame(failure, 'gave-up');
  }

  otherCallFailed(): void {
    this.#failedSince = true;
  }

  /** For an allocation or a launch that succeeded. */
  succeeded({ thread, call }: Step): void {
    if (this.#held.size === 0 && this.#passedOver.size === 0) return;
    const passed = this.#passedOver.get(thread);
    if (passed?.raises && (this.#wentFar(passed) || this.#isRetry(passed, call))) {
      this.excuse(passed);
      this.#passedOver.delete(thread);
    }
    const left: FailedAllocation[] = [];
    for (const failure of this.#held.get(thread) ?? []) {
      if (this.#isRetry(failure, call)) this.excuse(failure);
      else if (!this.#isAnswer(failure, call)) left.push(failure);
      else {
        this.excuse(this.#passedOver.get(thread));
        this.#passedOver.set(thread, failure);
      }
    }
    if (left.length > 0) this.#held.set(thread, left);
    else this.#held.delete(thread);
  }

  nullIsUsed(thread: ThreadState): void {
    const suspect = this.#passedOver.get(thread);
    if (suspect && !this.#held.has(thread)) this.blame(suspect, 'died');
    else this.excuse(suspect);
    for (const failure of this.#held.get(thread) ?? []) this.blame(failure, 'died');
    this.#held.delete(thread);
    this.#passedOver.delete(thread);
  }

  finish(): void {
    const { order, fault } = this.checker.model;
    const isWell = endedWell(this.checker);
    const workedOn = order.sequence > this.#sequence && !this.#failedSince && !fault && isWell;
    for (const [thread, failure] of this.#passedOver) {
      if (failure.raises && !this.#wentFar(failure) && !this.#held.has(thread))
        this.blame(failure, isWell ? 'gave-up' : 'died');
      else this.excuse(failure);
    }
    for (const failure of [...this.#held.values()].flat()) {
      if (this.checker.isBlamed(outermost(failure.draft.call))) this.excuse(failure, 'A later call succeeded');
      else if (workedOn && !failure.raises) this.excuse(failure, 'More work followed, and a normal exit');
      else if (failure.raises && this.#wentFar(failure)) this.excuse(failure, 'Much more work followed');
      else this.blame(failure, isWell || this.#wentFar(failure) ? 'gave-up' : 'died');
    }
  }

  excuse(failure: FailedAllocation | undefined, evidence = 'A later allocation on this thread succeeded'): void {
    const hint = `${evidence}, so the program seems to have coped.`;
    if (failure) this.checker.report({ ...failure.draft, severity: 'note', hint });
  }

  #wentFar({ launches }: FailedAllocation): boolean {
    return this.checker.model.order.launches - launches >= LAUNCHES_AFTER_DEATH;
  }

  /** Whether the place that failed has now got its memory, or has gone on to its work without. */
  #isRetry(failure: FailedAllocation, call: Call): boolean {
    if (!failure.raises) return call.site === failure.draft.call.site;
    return (!call.fn.traits.allocates || this.#isAnswer(failure, call)) && this.#isAtLineOf(failure, call);
  }

  /** An expandable segment takes many allocations of the driver's, so only a block shows that they were enough. */
  #isAnswer({ raises }: FailedAllocation, { fn }: Call): boolean {
    return (raises && this.checker.model.blocks.exist ? fn.traits.carves : fn.traits.allocates) === true;
  }

  #isAtLineOf({ draft }: FailedAllocation, call: Call): boolean {
    const { stacks } = this.checker.describer;
    return lineKeyOf(stacks.location(draft.call.site)) === lineKeyOf(stacks.location(call.site));
  }
}
