// Compares the model's predictions with what a real driver returned.

import { driver } from '../../dist/api/domains.js';
import { resultName } from '../../dist/api/results.js';
import { predictedResults, predictionOf } from '../../dist/replay/model/prediction.js';
import { Replay } from '../../dist/replay/replay.js';

export class Tally {
  calls = 0;
  failing = 0;
  predicted = 0;
  /** Success or failure was foreseen. */
  right = 0;
  /** The result was success as foreseen, or one of the codes that were. */
  rightCode = 0;
  /** As `rightCode`, and only one code was foreseen. */
  onlyCode = 0;
  /** Calls by what went wrong: `wrong`, `code` or `unpredicted`, then function, prediction, violations and result. */
  groups = new Map();

  add(step) {
    this.calls++;
    if (step.failed) this.failing++;
    const prediction = predictionOf(step);
    if (prediction !== 'success' && prediction !== 'failure') return this.#note('unpredicted', step);
    this.predicted++;
    if ((prediction === 'failure') !== step.failed) return this.#note('wrong', step);
    this.right++;
    if (step.failed && !predictedResults(step).includes(step.call.result)) return this.#note('code', step);
    this.rightCode++;
    if (predictedResults(step).length <= 1) this.onlyCode++;
  }

  #note(verdict, step) {
    const { call, contended, violations } = step;
    const reasons = new Set(violations.map(({ kind, why }) => why?.replace(/\d+/g, 'N') ?? kind));
    const expected = contended ? 'contended' : [predictionOf(step), ...predictedResults(step)].join(' ');
    const actual = verdict === 'unpredicted' ? '' : ` -> ${resultName(driver, call.result)}`;
    const key = `${verdict}: ${call.fn.name}, ${expected} (${[...reasons].join('; ')})${actual}`;
    const group = this.groups.get(key) ?? { verdict, key, count: 0, example: call.index };
    group.count++;
    this.groups.set(key, group);
  }
}

export function driverOf(process) {
  return process.properties.get('driver.version') ?? 'unknown';
}

export function replay(trace, process, observer) {
  const run = new Replay(process, { trace, observer });
  while (run.next());
}

/** Tallies every driver call that returned, other than queries, by driver version. */
export function tallyCalls(trace) {
  const tallies = new Map();
  for (const process of trace.processes) {
    const tally = tallies.get(driverOf(process)) ?? new Tally();
    tallies.set(driverOf(process), tally);
    const counts = new Set(process.functions.filter(({ domain, traits }) => domain === driver && !traits.query));
    replay(trace, process, { returned: (step) => counts.has(step.call.fn) && tally.add(step) });
  }
  return tallies;
}

export function share(part, whole) {
  return `${whole === 0 ? '-' : (Math.floor((100_000 * part) / whole) / 1000).toFixed(3)}%`;
}
