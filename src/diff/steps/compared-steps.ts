import { type Call, isKept, outermost } from '../../trace/call.js';

export interface StepSpan {
  readonly from: number;
  readonly to: number;
}

/** The steps of one run to which a comparison is confined. */
export class ComparedSteps {
  #recent = 0;

  constructor(
    /** In order of time. */
    readonly spans: readonly StepSpan[],
    /** How many whole steps the run has after its warm-up. */
    readonly found: number,
  ) {}

  /** The place in `spans` of the step that made the call, or -1. */
  stepOf(call: Call): number {
    const { spans } = this;
    const { start } = outermost(call);
    // Calls are asked about in order, but for those that made an object.
    let at = this.#recent;
    while (at > 0 && start < (spans[at]?.from ?? 0)) at--;
    while (start >= (spans[at + 1]?.from ?? Number.POSITIVE_INFINITY)) at++;
    this.#recent = at;
    const span = spans[at];
    return span && start >= span.from && start < span.to && !isKept(call) ? at : -1;
  }
}
