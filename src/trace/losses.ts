import { limits } from './limits.js';
import type { Loss } from './process.js';

/** A record that breaks the format. The message is a phrase such as "a call names an undefined function". */
export class Damage extends Error {}

/** One process's losses. A trace can be read many times and be damaged in many places; the list stays short. */
export class Losses {
  readonly list: Loss[] = [];

  add(reason: string, from: number): void {
    const same = this.list.findIndex((loss) => loss.reason === reason);
    // A full list still has to say how early the trouble begins.
    const index = same < 0 ? Math.min(this.list.length, limits.losses - 1) : same;
    const earlier = this.list[index];
    this.list[index] = earlier ? { reason: earlier.reason, from: Math.min(earlier.from, from) } : { reason, from };
  }

  damaged(offset: number, what: string, from: number): void {
    this.add(`the file is damaged at byte ${offset}: ${what}`, from);
  }

  cutShort(size: number, from: number): void {
    this.add(`the file is cut short at byte ${size}`, from);
  }
}
