/** What the model expects of a call, from its preconditions alone, and whether the driver agreed. */
import type { ReadonlyDeep } from '../../base/readonly-deep.js';
import { isStickyFault, LAUNCH_OUT_OF_RESOURCES, OUT_OF_MEMORY } from './codes.js';
import type { Preconditions } from './preconditions.js';
import type { Step } from './step.js';

/** Not-ready counts as success. */
export type Prediction = 'success' | 'failure' | 'undefined' | 'none';

export function predictionOf({ contended, open, violations }: ReadonlyDeep<Preconditions>): Prediction {
  if (contended) return 'none';
  let prediction: Prediction = open ? 'none' : 'success';
  for (const { outcome } of violations) {
    if (outcome === 'undefined') return 'undefined';
    if (typeof outcome !== 'string') prediction = 'failure';
    else if (outcome === 'open' && prediction === 'success') prediction = 'none';
  }
  return prediction;
}

/** The results that a predicted failure may have. */
export function predictedResults({ violations }: ReadonlyDeep<Preconditions>): readonly number[] {
  return [...new Set(violations.flatMap(({ outcome }) => (typeof outcome === 'string' ? [] : outcome)))];
}

/** The driver did what the model ruled out. Running out of resources and asynchronous faults are never ruled out. */
export function hasDiverged(step: ReadonlyDeep<Step>): boolean {
  const { result } = step.call;
  if (!step.failed) return step.violations.length > 0 && step.returned && predictionOf(step) === 'failure';
  if (result === OUT_OF_MEMORY || result === LAUNCH_OUT_OF_RESOURCES || isStickyFault(result)) return false;
  return predictionOf(step) === 'success';
}
