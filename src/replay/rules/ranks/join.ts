/** What `unfinished-call` concludes from all processes together. */
import { groupBy } from '../../../base/collections.js';
import { withoutAlike } from '../../alike.js';
import { lineKeyOf } from '../../describe.js';
import type { ProcessStatus } from '../../report-types.js';
import type { CollectiveSummary } from '../collectives/summary.js';
import type { JobResult } from '../rule.js';
import type { ProcessAtEnd } from '../stalls/hangs.js';
import { foldHangs } from './fold.js';
import { type Hang, hangsIn } from './roots.js';
import type { Standing } from './standing.js';
import { waitGraphOf } from './wait-graph.js';

export interface RankAtEnd extends ProcessAtEnd {
  readonly standing: Standing;
}

/** In a larger job, ranks that stand alike are listed once. */
const MOST_LISTED = 256;

/** Why a process stands out, the more telling reasons first. */
const reasons = {
  root: 'the others wait for it',
  crashed: 'it crashed while others went on',
  finished: 'it exited while others went on',
  outside: 'it is not in CUDA, while others wait in it',
  elsewhere: 'it waits at another place than most',
};

type Reason = keyof typeof reasons;

function placeOf({ standing: { blocked } }: RankAtEnd): string {
  return blocked ? `${blocked.via ?? blocked.function} ${lineKeyOf(blocked.location)}` : '';
}

/** Without a chain of waits to follow, the culprit is usually the process that differs from the rest. */
function outliersAmong(workers: readonly RankAtEnd[]): [RankAtEnd, Reason][] {
  const unfinished = workers.filter(({ kind }) => kind === 'unfinished');
  const waiting = unfinished.filter(({ standing }) => standing.blocked).length;
  if (unfinished.length === 0) return [];
  return groupBy(workers, placeOf).flatMap((alike) =>
    alike.flatMap((own): [RankAtEnd, Reason][] => {
      if (own.kind !== 'unfinished') return [[own, own.kind]];
      if (!own.standing.blocked) return waiting > 0 ? [[own, 'outside']] : [];
      return waiting > 1 && 2 * alike.length < workers.length ? [[own, 'elsewhere']] : [];
    }),
  );
}

/** The processes worth showing, the odd ones first. Empty if nothing was left unfinished. */
function listUnfinished(facts: readonly RankAtEnd[], hangs: readonly Hang[]): ProcessStatus[] {
  const processes = facts.filter(({ status }) => status.threads.length > 0);
  if (!processes.some(({ kind }) => kind === 'unfinished')) return [];
  // Helpers and launchers come and go; a rank that has left is news.
  const peers = processes.filter(
    ({ kind, status, launches }) => kind !== 'finished' || (status.process.rank !== null && launches > 0),
  );
  const workers = peers.some(({ launches }) => launches > 0)
    ? peers.filter((one) => one.launches > 0 || one.status.process.rank !== null)
    : peers;
  const roots = new Set(hangs.flatMap((hang) => hang.roots.map(({ process }) => process.id)));
  const odd = new Map<RankAtEnd, Reason>(
    hangs.length > 0
      ? peers.filter(({ status }) => roots.has(status.process.id)).map((root) => [root, 'root'])
      : outliersAmong(workers),
  );
  const order: (string | undefined)[] = [...Object.keys(reasons), undefined];
  return peers
    .toSorted((a, b) => order.indexOf(odd.get(a)) - order.indexOf(odd.get(b)))
    .map((process) => {
      const reason = odd.get(process);
      return reason ? { ...process.status, odd: reasons[reason] } : process.status;
    });
}

export function joinRanks(processes: readonly RankAtEnd[], summaries: readonly CollectiveSummary[]): JobResult {
  const standings = processes.map(({ standing }) => standing);
  const graph = waitGraphOf(standings, summaries);
  const unfinished = listUnfinished(processes, hangsIn(graph));
  return {
    unfinished: unfinished.length > MOST_LISTED ? withoutAlike(unfinished) : unfinished,
    revise: (findings) => foldHangs(graph, findings),
  };
}
