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

/** A call that blocks only as a side effect is taken to wait only if there was work to wait for. */
function mayBlock({ call, awaited, transfer, work, subject }: Step): boolean {
  if (transfer?.from) {
    if (!transfer.async) return true;
    const isBehindWork = work !== undefined && (work.stream.pending.length > 1 || work.after.length > 0);
    return isBehindWork && (transfer.from === 'pageable' || transfer.to === 'pageable');
  }
  if (awaited) return awaited.length > 0 && !call.fn.name.endsWith('Query');
  return DRAINS.test(call.fn.name) && Boolean(subject?.context?.busy.size);
}
