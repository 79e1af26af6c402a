import { watchCollectives } from './collectives/summarise.js';
import type { CollectiveSummary } from './collectives/summary.js';
import type { Rule } from './rule.js';

export const collectiveMismatch: Rule<CollectiveSummary> = {
  id: 'collective-mismatch',
  severity: 'error',
  summary: 'Ranks disagree on a collective, or a send has no receive',
  watch(checker) {
    const collectives = checker.shared(watchCollectives);
    return {
      finished() {
        // Each operation carries its number, so only the end must be whole.
        if (checker.model.communicators.all.length > 0)
          checker.publish(collectives.summary(), checker.process.ending.time);
      },
    };
  },
};
