import type { SiteGroup } from '../match/site-groups.js';

/** In place of a group's id: there was no predecessor, or not always the same one. */
const VARIOUS = -1;

/** Which calls always follow which on their threads. */
export class Predecessors {
  /** By group id: the group of the call before each of its calls, or `VARIOUS`. */
  private readonly before: (number | undefined)[] = [];
  /** By thread id: the group of its latest call. */
  private readonly latest: (number | undefined)[] = [];

  add(thread: number, group: number): void {
    const previous = this.latest[thread] ?? VARIOUS;
    this.before[group] = (this.before[group] ?? previous) === previous ? previous : VARIOUS;
    this.latest[thread] = group;
  }

  of({ id }: SiteGroup): number {
    return this.before[id] ?? VARIOUS;
  }
}
