import { obtain } from '../../base/collections.js';
import type { Call } from '../../trace/call.js';

/** How many neighbours a call is shown with, on each side. */
export const NEIGHBOURS = 3;
/** How many later ones it takes to see which of them pair up. */
const LATER_NEIGHBOURS = 16;

/** Gathers the calls around one on its thread. A runtime call's place is taken by a driver call beneath it, which knows more. */
export class Neighbours {
  before: readonly Call[] = [];
  /** Beginning with the centre, or with the call that came next. Undefined until the centre is reached. */
  from: Call[] | undefined = undefined;
  /** By thread id. */
  private readonly latest = new Map<number, Call[]>();
  private thread = 0;

  /** `centre` is a call's index. One that is not whole stands for the point just after a call. */
  constructor(private readonly centre: number) {}

  add(call: Call, compared: boolean): void {
    const { from, centre } = this;
    const isCentre = call.index === Math.floor(centre);
    if (from) {
      if (call.thread.id === this.thread && compared && from.length <= LATER_NEIGHBOURS) this.append(from, call);
    } else if (compared || isCentre) {
      const calls = obtain(this.latest, call.thread.id, () => []);
      this.append(calls, call);
      if (calls.length > NEIGHBOURS + 1) calls.shift();
      if (isCentre) this.arrive(calls, call);
    }
  }

  private append(calls: Call[], call: Call): void {
    const previous = calls[calls.length - 1];
    const continues = call.parent !== undefined && (previous === call.parent || previous?.parent === call.parent);
    if (continues && !(previous?.parent && previous.index === this.centre)) calls[calls.length - 1] = call;
    else if (!call.parent || call.index === this.centre) calls.push(call);
  }

  private arrive(calls: Call[], call: Call): void {
    this.thread = call.thread.id;
    this.from = call.index === this.centre ? calls.splice(-1) : [];
    this.before = calls.slice(-NEIGHBOURS);
  }
}
