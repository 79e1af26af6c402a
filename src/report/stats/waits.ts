import { awaitedBy, waitKindOf } from '../../replay/model/blocking.js';
import type { ModelView, Step } from '../../replay/model/view.js';

/** Says how long each of one process's calls waited, explicitly or not, as the replay enters it. */
export class WaitTimer {
  /** By thread. A loop that polls two handles in turn gives two folded calls over the same time. */
  readonly #pollingUntil: number[] = [];

  constructor(private readonly model: ModelView) {}

  /** `durationNs` is the call's own. */
  of(step: Step, durationNs: number): number {
    const { start, thread, detail } = step.call;
    if (!detail?.repeats || detail.lastRepeat === undefined) return this.#waits(step) ? durationNs : 0;
    const from = Math.max(start, this.#pollingUntil[thread.id] ?? 0);
    this.#pollingUntil[thread.id] = Math.max(from, detail.lastRepeat);
    return Math.max(0, detail.lastRepeat - from);
  }

  /** Loading and unloading are slow by nature, so they are left to the stall rules. */
  #waits(step: Step): boolean {
    const kind = waitKindOf(step, false);
    if (kind === 'synchronise' || kind === 'copy') return true;
    if (kind !== 'pageable' && kind !== 'free') return false;
    const own = step.work ? 1 : 0;
    return awaitedBy(this.model, step, kind).some(
      ({ stream, after }) => stream.pending.length > own || after.length > 0,
    );
  }
}
