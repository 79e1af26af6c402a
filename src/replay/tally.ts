import type { FunctionInfo } from '../trace/call.js';
import { hasDiverged, predictionOf } from './model/prediction.js';
import type { Step } from './model/view.js';

/** Counts the calls that have returned, and how the model's predictions of them fared. */
export class PredictionTally {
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

  /** Whether a call of it has returned, other than one that is only passed on. */
  hasSeen(fn: FunctionInfo): boolean {
    return this.seen[fn.id] === true;
  }

  private countTrouble(step: Step): void {
    const prediction = predictionOf(step);
    if (prediction === 'success' || prediction === 'failure') this.predicted++;
    if (hasDiverged(step)) this.divergences++;
  }
}
