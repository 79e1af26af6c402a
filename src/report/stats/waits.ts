import type { Step } from '../../replay/model/step.js';

/** Frees that drain the device although the model does not rely on it. */
const DRAINS = /^cu(MemFree(Host)?|MemHostUnregister|(Mipmapped)?ArrayDestroy)$/;

/** Says how long each of one process's calls waited, explicitly or not. Calls must come in order of entry. */
export class Waits {
  /** By thread. A loop that polls two handles in turn gives two folded calls over the same time. */
  readonly #pollingUntil: number[] = [];

  /** `durationNs` is the call's own. */
  of(step: Step, durationNs: number): number {
    const { start, thread, detail } = step.call;
    if (detail?.lastRepeat === undefined) return mayBlock(step) ? durationNs : 0;
    const from = Math.max(start, this.#pollingUntil[thread.id] ?? 0);
    this.#pollingUntil[thread.id] = Math.max(from, detail.lastRepeat);
    return Math.max(0, detail.lastRepeat - from);
  }
}

function mayBlock({ call, awaited, transfer }: Step): boolean {
  if (transfer?.from) return !transfer.async || transfer.from === 'pageable' || transfer.to === 'pageable';
  return awaited ? !call.fn.name.endsWith('Query') : DRAINS.test(call.fn.name);
}
