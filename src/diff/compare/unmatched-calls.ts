/**
 * Turns the calls that alignment left unmatched into changes. Within each site group, in this order:
 *
 * 1. Equal calls of A and B cancel, wherever they were. So a poor alignment cannot invent a difference.
 * 2. Calls with the same inputs pair up, as another result or other outputs.
 * 3. The rest pair up in order, as another result or other arguments.
 * 4. What is left of either side is extra.
 */
import { groupBy, obtain } from '../../base/collections.js';
import type { CallRef, Change, ChangeType } from '../changes.js';
import { resultIn } from '../hashing/call-hasher.js';
import type { SiteGroup } from '../match/site-groups.js';
import { type Both, type Side, sides } from '../sides.js';

/** Equal calls from one call site that the other run has no match for yet. */
export interface UnmatchedCall extends CallRef {
  readonly side: Side;
  readonly inputHash: number;
  readonly outcome: number;
  readonly otherIndex: number | undefined;
  readonly atEnd: boolean;
  count: number;
}

/** Past this many different calls, those at hand become changes, which bounds memory where every call differs. */
const MOST_UNMATCHED = 200_000;

export class UnmatchedCalls {
  /** By group, then by token. The calls of one token are all of one side. */
  private readonly open = new Map<SiteGroup, Map<number, UnmatchedCall[]>>();
  private size = 0;
  private readonly changes = new Map<string, Change>();

  add(group: SiteGroup, call: UnmatchedCall): void {
    const tokens = obtain(this.open, group, () => new Map<number, UnmatchedCall[]>());
    const token = call.inputHash ^ call.outcome;
    const known = tokens.get(token);
    const latest = known?.at(-1);
    if (!known || !latest) {
      tokens.set(token, [call]);
      if (++this.size > MOST_UNMATCHED) this.flush();
    } else if (latest.side === call.side) {
      const alike = known.find(({ callSite, atEnd }) => callSite === call.callSite && atEnd === call.atEnd);
      if (alike) alike.count++;
      else known.push(call);
    } else if (--latest.count === 0 && known.pop() && known.length === 0) {
      tokens.delete(token);
      this.size--;
    }
  }

  close(): Change[] {
    this.flush();
    return [...this.changes.values()];
  }

  private flush(): void {
    for (const [group, tokens] of this.open) {
      const calls = [...tokens.values()].flat().sort((x, y) => x.index - y.index);
      for (const alike of groupBy(calls, ({ inputHash }) => inputHash)) this.pair(group, alike);
      this.pair(group, calls);
      for (const call of calls) {
        if (call.count > 0) this.note('extra', group, call.count, { a: undefined, b: undefined, [call.side]: call });
      }
    }
    this.open.clear();
    this.size = 0;
  }

  /** Pairs the calls of the two sides in order, until one side has no more. */
  private pair(group: SiteGroup, calls: readonly UnmatchedCall[]): void {
    const [ofA = [], ofB = []] = sides.map((own) => calls.filter(({ side, count }) => side === own && count > 0));
    let [atA, atB] = [0, 0];
    for (let [a, b] = [ofA[0], ofB[0]]; a && b; [a, b] = [ofA[atA], ofB[atB]]) {
      const count = Math.min(a.count, b.count);
      this.note(typeOf(a, b), group, count, { a, b });
      a.count -= count;
      b.count -= count;
      if (a.count === 0) atA++;
      if (b.count === 0) atB++;
    }
  }

  private note(type: ChangeType, group: SiteGroup, count: number, { a, b }: Both<UnmatchedCall | undefined>): void {
    const lone = type === 'extra' ? (a ?? b) : undefined;
    const results = type === 'result' ? [a, b].map((call) => call && resultIn(call.outcome)) : [];
    const key = [type, group.id, lone?.side, lone?.atEnd, (b ?? a)?.callSite.caller.location, ...results].join(' ');
    const change = (): Change => ({ type, group, count: 0, a, b, otherIndex: lone?.otherIndex, atEnd: lone?.atEnd });
    obtain(this.changes, key, change).count += count;
  }
}

function typeOf(a: UnmatchedCall, b: UnmatchedCall): ChangeType {
  if (resultIn(a.outcome) !== resultIn(b.outcome)) return 'result';
  return a.inputHash === b.inputHash ? 'outputs' : 'arguments';
}
