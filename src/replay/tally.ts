import type { FunctionInfo } from '../trace/call.js';
import type { Step } from './model/step.js';

/** Counts the calls that have returned, and how the model's predictions of them fared. */
export class Tally {
  calls = 0;
  predicted = 0;
  divergences = 0;
  /** By function id. */
  private readonly seen: boolean[] = [];

  count(step: Step): void {
    const { fn, result } = step.call;
    this.calls++;
    if (fn.domain.forwards) return;
    this.seen[fn.id] = true;
    if (result === 0 && step.violations.length === 0) {
      if (!step.open && !step.contended) this.predicted++;
    } else this.countTrouble(step);
  }

  /** Whether it is a driver function, and a call of it has returned. */
  hasSeen(fn: FunctionInfo): boolean {
    return this.seen[fn.id] === true;
  }

  private countTrouble({ prediction, diverged }: Step): void {
    if (prediction === 'success' || prediction === 'failure') this.predicted++;
    if (diverged) this.divergences++;
  }
}
