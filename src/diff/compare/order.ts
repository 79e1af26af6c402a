/** Finds calls that both runs make, but at other points among the rest. */

import type { Tape } from '../hashing/hash-log.js';
import type { Place } from '../match/site-groups.js';
import type { Source } from '../survey/survey.js';
import { type Both, both, type CallRef, type Change, opposite, type Side } from './changes.js';

/** How far to look, to tell which of two calls it was that moved. */
const LOOKAHEAD = 256;
const FURTHEST_SKIP = 1 << 14;

/** A tape, seen without the calls whose order does not count. */
export interface Track {
  readonly tape: Tape;
  readonly sources: readonly Source[];
  /** By source id. Undefined for those that do not count. */
  readonly places: readonly (Place | undefined)[];
}

interface Move {
  readonly place: Place;
  a: CallRef | undefined;
  b: CallRef | undefined;
  /** Calls that were out of step, on both sides together. */
  strays: number;
}

/** Each place that counts must have the same calls in both tracks. */
export function movesIn(tracks: Both<Track>): Change[] {
  const moves = new Map<Place, Move>();
  const walkers = both((side) => new Walker(tracks[side]));
  const { a, b } = walkers;
  while (!a.done || !b.done) {
    if (!a.done && !b.done && a.token === b.token) {
      a.advance();
      b.advance();
      continue;
    }
    // Calls of one place in another order are both strays.
    for (const side of a.place === b.place ? (['a', 'b'] as const) : [strayOf(walkers, moves)]) {
      const { place, ref } = walkers[side];
      walkers[side].advance();
      if (!place) continue;
      const move = moves.get(place) ?? { place, a: undefined, b: undefined, strays: 0 };
      moves.set(place, move);
      move[side] ??= ref;
      move.strays++;
    }
  }
  return [...moves.values()].map(({ strays, ...move }) => ({ ...move, type: 'order', count: Math.ceil(strays / 2) }));
}

/** The side whose next call is the one that moved: a known mover, or the one without which more agrees. */
function strayOf(walkers: Both<Walker>, moves: ReadonlyMap<Place, Move>): Side {
  const { a, b } = walkers;
  if (!a.place || !b.place) return a.place ? 'a' : 'b';
  if (moves.has(a.place) || moves.has(b.place)) return moves.has(a.place) ? 'a' : 'b';
  const ahead = both((side) => walkers[side].ahead());
  const agreement = both((side) => {
    const moved = walkers[side].place;
    const rest = both((each) => ahead[each].filter(({ place }) => place !== moved));
    const differs = rest[side].findIndex(({ token }, at) => token !== rest[opposite(side)][at]?.token);
    return differs < 0 ? LOOKAHEAD : differs;
  });
  return agreement.a > agreement.b ? 'a' : 'b';
}

class Walker {
  constructor(
    private readonly track: Track,
    private position = -1,
  ) {
    this.advance();
  }

  get done(): boolean {
    return this.position >= this.track.tape.length;
  }

  get token(): number {
    return this.track.tape.token(this.position);
  }

  get place(): Place | undefined {
    return this.done ? undefined : this.track.places[this.track.tape.source(this.position)];
  }

  get ref(): CallRef | undefined {
    const { tape, sources } = this.track;
    const source = sources[tape.source(this.position)];
    return source && { source, index: tape.index(this.position) };
  }

  advance(): void {
    do this.position++;
    while (!this.done && !this.place);
  }

  ahead(): { readonly place: Place | undefined; readonly token: number }[] {
    const calls = [];
    const scout = new Walker(this.track, this.position - 1);
    for (; !scout.done && calls.length < LOOKAHEAD && scout.position < this.position + FURTHEST_SKIP; scout.advance()) {
      calls.push({ place: scout.place, token: scout.token });
    }
    return calls;
  }
}
