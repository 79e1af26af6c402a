import type { Call } from '../../../trace/call.js';
import type { WaitKind } from '../../model/blocking.js';

/** An idle H100 makes a context in about 0.15 s, and one on which a dozen processes start in 1.5 to 4 s. */
const SLOW_CONTEXT_NS = 1e9;
/** Frees and loads were then seen to queue for up to about this share of that time. */
const QUEUE_SHARE = 1 / 8;
const LASTS_NS = 10e9;

/** Whether other processes keep the driver busy. Calls that map or unmap memory then queue, whatever the GPU is doing. */
export class Congestion {
  private latest: Call | undefined = undefined;

  observe(call: Call): void {
    const duration = call.end - call.start;
    const isSlow = duration >= SLOW_CONTEXT_NS && Number.isFinite(duration);
    if (isSlow && call.fn.traits.makesContext) this.latest = call;
  }

  /** How long the call may have queued. */
  allowanceFor({ start }: Call, kind: WaitKind | undefined): number {
    const { latest } = this;
    if (!latest || start - latest.end > LASTS_NS || (kind !== 'free' && kind !== 'load')) return 0;
    return (latest.end - latest.start) * QUEUE_SHARE;
  }
}
