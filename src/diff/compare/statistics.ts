import { sum } from '../../base/collections.js';

export function mean(values: readonly number[]): number {
  return sum(values, Number) / values.length;
}

function varianceOfMean(values: readonly number[]): number {
  const centre = mean(values);
  return sum(values, (value) => (value - centre) ** 2) / (values.length - 1) / values.length;
}

/** Welch's test: the chance that samples with equal means, two or more each, would lie at least this far apart. */
export function welch(a: readonly number[], b: readonly number[]): number {
  const [ofA, ofB] = [varianceOfMean(a), varianceOfMean(b)];
  const gap = Math.abs(mean(a) - mean(b));
  if (ofA + ofB === 0) return gap === 0 ? 1 : 0;
  const freedom = (ofA + ofB) ** 2 / (ofA ** 2 / (a.length - 1) + ofB ** 2 / (b.length - 1));
  // Rounding down errs towards finding no difference.
  return studentTails(gap / Math.sqrt(ofA + ofB), Math.max(1, Math.floor(freedom + 1e-9)));
}

/** Both tails of Student's distribution, which is a finite series for whole degrees of freedom. */
export function studentTails(t: number, freedom: number): number {
  const angle = Math.atan(t / Math.sqrt(freedom));
  const odd = freedom % 2 === 1;
  let series = 0;
  for (let power = odd ? 1 : 0, term = odd ? Math.cos(angle) : 1; power <= freedom - 2; power += 2) {
    series += term;
    term *= (Math.cos(angle) ** 2 * (power + 1)) / (power + 2);
  }
  const within = odd ? (2 / Math.PI) * (angle + Math.sin(angle) * series) : Math.sin(angle) * series;
  return Math.max(0, 1 - within);
}
