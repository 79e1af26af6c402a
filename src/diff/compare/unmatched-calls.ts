/**
 * Sets the calls that alignment left over against each other. Equal ones cancel, wherever they were, so that what remains
 * is exactly how the runs' calls differ, however well or badly they were aligned.
 */

import { groupBy, obtain } from '../../base/collections.js';
import { resultIn } from '../hashing/call-hasher.js';
import type { Place } from '../match/site-groups.js';
import { type Both, type CallRef, type Change, type ChangeType, type Side, sides } from './changes.js';

/** Equal calls from one source that the other run has no match for yet. */
export interface Leftover extends CallRef {
  readonly side: Side;
  readonly question: number;
  readonly outcome: number;
  readonly instead: number | undefined;
  readonly late: boolean;
  count: number;
}

/** Past this many different leftovers, those at hand are settled, which bounds memory where every call differs. */
const MOST_LEFTOVERS = 200_000;

export class Ledger {
  /** By place, then by token. The leftovers of one token are all of one side. */
  private readonly open = new Map<Place, Map<number, Leftover[]>>();
  private size = 0;
  private readonly changes = new Map<string, Change>();

  add(place: Place, call: Leftover): void {
    const tokens = obtain(this.open, place, () => new Map<number, Leftover[]>());
    const token = call.question ^ call.outcome;
    const known = tokens.get(token);
    const latest = known?.at(-1);
    if (!known || !latest) {
      tokens.set(token, [call]);
      if (++this.size > MOST_LEFTOVERS) this.settle();
    } else if (latest.side === call.side) {
      const alike = known.find(({ source, late }) => source === call.source && late === call.late);
      if (alike) alike.count++;
      else known.push(call);
    } else if (--latest.count === 0 && known.pop() && known.length === 0) {
      tokens.delete(token);
      this.size--;
    }
  }

  close(): Change[] {
    this.settle();
    return [...this.changes.values()];
  }

  private settle(): void {
    for (const [place, tokens] of this.open) {
      const leftovers = [...tokens.values()].flat().sort((x, y) => x.index - y.index);
      for (const alike of groupBy(leftovers, ({ question }) => question)) this.pair(place, alike);
      this.pair(place, leftovers);
      for (const call of leftovers) {
        if (call.count > 0) this.note('surplus', place, call.count, { a: undefined, b: undefined, [call.side]: call });
      }
    }
    this.open.clear();
    this.size = 0;
  }

  /** Takes the leftovers of the two sides to be the same calls, in order, as far as both last. */
  private pair(place: Place, leftovers: readonly Leftover[]): void {
    const [ofA = [], ofB = []] = sides.map((own) => leftovers.filter(({ side, count }) => side === own && count > 0));
    let [atA, atB] = [0, 0];
    for (let [a, b] = [ofA[0], ofB[0]]; a && b; [a, b] = [ofA[atA], ofB[atB]]) {
      const count = Math.min(a.count, b.count);
      this.note(typeOf(a, b), place, count, { a, b });
      a.count -= count;
      b.count -= count;
      if (a.count === 0) atA++;
      if (b.count === 0) atB++;
    }
  }

  private note(type: ChangeType, place: Place, count: number, { a, b }: Both<Leftover | undefined>): void {
    const lone = type === 'surplus' ? (a ?? b) : undefined;
    const results = type === 'result' ? [a, b].map((call) => call && resultIn(call.outcome)) : [];
    const key = [type, place.id, lone?.side, lone?.late, (b ?? a)?.source.caller.location, ...results].join(' ');
    const change = (): Change => ({ type, place, count: 0, a, b, instead: lone?.instead, late: lone?.late });
    obtain(this.changes, key, change).count += count;
  }
}

function typeOf(a: Leftover, b: Leftover): ChangeType {
  if (resultIn(a.outcome) !== resultIn(b.outcome)) return 'result';
  return a.question === b.question ? 'outputs' : 'arguments';
}
