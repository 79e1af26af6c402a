/** Finds calls that both runs make, but at other points among the rest. */

import type { CallRef, Change } from '../changes.js';
import type { HashLog } from '../hashing/hash-log.js';
import type { SiteGroup } from '../match/site-groups.js';
import { type Both, both, opposite, type Side } from '../sides.js';
import type { CallSite } from '../survey/call-site.js';

/** How far to look, to tell which of two calls it was that moved. */
const LOOKAHEAD = 256;
/** Bounds that look where most calls do not count. */
const FURTHEST_SKIP = 1 << 14;

/** A hash log, seen without the calls whose order does not count. */
export interface OrderedCalls {
  readonly hashLog: HashLog;
  readonly callSites: readonly CallSite[];
  /** By call site id. Undefined for those that do not count. */
  readonly groups: readonly (SiteGroup | undefined)[];
}

interface Move {
  readonly group: SiteGroup;
  a: CallRef | undefined;
  b: CallRef | undefined;
  /** Calls that were out of step, on both sides together. */
  misplaced: number;
}

/** Each group that counts must have the same calls on both sides. */
export function movesIn(ordered: Both<OrderedCalls>): Change[] {
  const moves = new Map<SiteGroup, Move>();
  const cursors = both((side) => new OrderCursor(ordered[side]));
  const { a, b } = cursors;
  while (!a.done || !b.done) {
    if (!a.done && !b.done && a.token === b.token) {
      a.advance();
      b.advance();
      continue;
    }
    // Two calls of one group that differ are both out of order.
    for (const side of a.group === b.group ? (['a', 'b'] as const) : [sideThatMoved(cursors, moves)]) {
      const { group, ref } = cursors[side];
      cursors[side].advance();
      if (!group) continue;
      const move = moves.get(group) ?? { group, a: undefined, b: undefined, misplaced: 0 };
      moves.set(group, move);
      move[side] ??= ref;
      move.misplaced++;
    }
  }
  return [...moves.values()].map(({ misplaced, ...move }) => ({
    ...move,
    type: 'order',
    count: Math.ceil(misplaced / 2),
  }));
}

/** The side whose next call moved: one whose group has moved before, or else the one without which more agrees. */
function sideThatMoved(cursors: Both<OrderCursor>, moves: ReadonlyMap<SiteGroup, Move>): Side {
  const { a, b } = cursors;
  if (!a.group || !b.group) return a.group ? 'a' : 'b';
  if (moves.has(a.group) || moves.has(b.group)) return moves.has(a.group) ? 'a' : 'b';
  const ahead = both((side) => cursors[side].ahead());
  const agreement = both((side) => {
    const moved = cursors[side].group;
    const rest = both((each) => ahead[each].filter(({ group }) => group !== moved));
    const differs = rest[side].findIndex(({ token }, at) => token !== rest[opposite(side)][at]?.token);
    return differs < 0 ? LOOKAHEAD : differs;
  });
  return agreement.a > agreement.b ? 'a' : 'b';
}

class OrderCursor {
  constructor(
    private readonly calls: OrderedCalls,
    private position = -1,
  ) {
    this.advance();
  }

  get done(): boolean {
    return this.position >= this.calls.hashLog.length;
  }

  get token(): number {
    return this.calls.hashLog.token(this.position);
  }

  get group(): SiteGroup | undefined {
    return this.done ? undefined : this.calls.groups[this.calls.hashLog.callSite(this.position)];
  }

  get ref(): CallRef | undefined {
    const { hashLog, callSites } = this.calls;
    const callSite = callSites[hashLog.callSite(this.position)];
    return callSite && { callSite, index: hashLog.index(this.position) };
  }

  advance(): void {
    do this.position++;
    while (!this.done && !this.group);
  }

  ahead(): { readonly group: SiteGroup | undefined; readonly token: number }[] {
    const calls = [];
    const cursor = new OrderCursor(this.calls, this.position - 1);
    for (
      ;
      !cursor.done && calls.length < LOOKAHEAD && cursor.position < this.position + FURTHEST_SKIP;
      cursor.advance()
    ) {
      calls.push({ group: cursor.group, token: cursor.token });
    }
    return calls;
  }
}
