import { findingOf } from '../findings.js';
import type { Finding } from '../report-types.js';
import { abridge } from './collectives/abridge.js';
import { jobRankOf, type Member, membersByCommunicator } from './collectives/members.js';
import type { Mismatch } from './collectives/mismatch.js';
import { reconciled } from './collectives/reconcile.js';
import { watchCollectives } from './collectives/summarise.js';
import type { CollectiveSummary } from './collectives/summary.js';
import { uncompared } from './collectives/uncompared.js';
import { unequalCollectives } from './collectives/unequal-collectives.js';
import { unequalOrders } from './collectives/unequal-order.js';
import { unmatchedTransfers } from './collectives/unmatched-transfers.js';
import type { Rule } from './rule.js';
import { capitalised } from './words.js';

function mismatchesOf(communicators: readonly [Member, ...Member[]][]): Mismatch[] {
  const unequal = new Map(
    communicators.map((members) => [members[0].communicator.identity, unequalCollectives(members)]),
  );
  const differsBy = ({ communicator }: Member, sequence: number): boolean => {
    const mismatch = unequal.get(communicator.identity);
    return mismatch?.severity === 'error' && mismatch.sequence <= sequence;
  };
  return [
    ...[...unequal.values()].flatMap((mismatch) => mismatch ?? []),
    ...unmatchedTransfers(communicators),
    ...unequalOrders(communicators, differsBy),
  ];
}

/** Once ranks are out of step, all that they and their partners do is suspect. So each process has a part in one at most. */
function firstOfEach(mismatches: readonly Mismatch[]): Mismatch[] {
  const [processes, judged] = [new Set<CollectiveSummary>(), new Set<Mismatch['members']>()];
  const gravity = ({ severity }: Mismatch): number => Number(severity === 'error');
  return mismatches
    .toSorted((a, b) => gravity(b) - gravity(a) || a.epochMs - b.epochMs)
    .filter(({ members }) => {
      if (judged.has(members)) return false;
      const isNew = !members.some(({ summary }) => processes.has(summary));
      for (const { summary } of members) processes.add(summary);
      judged.add(members);
      return isNew;
    });
}

function toFinding({ members, culprits, severity, message, ...content }: Mismatch): Finding {
  const ranksOf = (some: readonly Member[]): number[] => [...new Set(some.map(jobRankOf))].sort((a, b) => a - b);
  const finding = findingOf(
    { id: collectiveMismatch.id, severity },
    { ...content, message: capitalised(message), culpritRanks: ranksOf(culprits) },
  );
  return { ...finding, ranks: ranksOf(members) };
}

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
  abridge,
  join(summaries) {
    const communicators = membersByCommunicator(reconciled(summaries));
    return { findings: firstOfEach(mismatchesOf(communicators)).map(toFinding), unseen: uncompared(communicators) };
  },
};
