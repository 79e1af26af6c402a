/** Matches threads by what they do: the places that have the same one thread in each run form a strand. */
import { groupBy, least, obtain, sum } from '../../base/collections.js';
import type { Role } from '../survey/threads.js';
import type { Place } from './site-groups.js';

/** Calls that are compared together. */
export interface Strand {
  readonly id: number;
  /** One thread makes them in each run, so they can be aligned. Otherwise they are only counted. */
  readonly sequential: boolean;
  /** That thread's order is the program's doing, and so is which of several like objects it takes. */
  readonly orderly: boolean;
}

/** All that threads share. */
export const SHARED: Strand = { id: 0, sequential: false, orderly: false };

interface Team {
  /** By run. Undefined where a run lacks the places. */
  readonly threads: readonly (Role | undefined)[];
  readonly places: readonly Place[];
  readonly calls: number;
}

/** Shared places are left out. */
export function strandsOf(places: readonly Place[]): Map<Place, Strand> {
  const lone = places.filter(({ visitors }) => visitors.every(([only, other]) => !other && !only?.role.pooled));
  const threadsOf = ({ visitors }: Place) => visitors.map(([only]) => only?.role);
  const teams = groupBy(lone, (place) =>
    threadsOf(place)
      .map((role) => role?.id)
      .join(),
  ).map(
    (own): Team => ({ threads: threadsOf(own[0]), places: own, calls: sum(own, ({ counts }) => sum(counts, Number)) }),
  );
  const whole = teams.filter(({ threads }) => !threads.includes(undefined));
  const byHost = new Map<Team, Strand>();
  const strands = new Map<Place, Strand>();
  for (const team of teams) {
    const host = hostOf(team, whole);
    if (!host) continue;
    const orderly = host.threads.every((role) => role?.orderly);
    const strand = obtain(byHost, host, () => ({ id: byHost.size + 1, sequential: true, orderly }));
    for (const place of team.places) strands.set(place, strand);
  }
  return strands;
}

/** Places that some runs lack go with most of what their thread does in the others. */
function hostOf(team: Team, whole: readonly Team[]): Team | undefined {
  const hosts = whole.filter(({ threads }) => team.threads.every((role, run) => !role || role === threads[run]));
  return least(hosts, ({ calls }) => -calls);
}
