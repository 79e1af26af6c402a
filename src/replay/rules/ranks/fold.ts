/** Makes one finding of each hang across ranks, in place of what every rank reported of it. */
import { groupBy } from '../../../base/collections.js';
import type { CallReport, Finding } from '../../report-types.js';
import { isCrash } from '../stalls/hangs.js';
import { ownFinding, withHang, withWaiters } from './hang-finding.js';
import { type Hang, hangsIn } from './roots.js';
import type { Rank, WaitGraph } from './wait-graph.js';

const [UNFINISHED, MISMATCH] = ['unfinished-call', 'collective-mismatch'];

/** The rules whose errors end a rank's work, the most telling first. */
const FATAL = ['context-poisoned', 'out-of-memory', 'host-crash'];

/** A watchdog answers a timeout or a lost peer with an abort, whichever call the rank is in. */
function followsFromWaiting({ rule, call }: Finding): boolean {
  if (rule === 'host-crash') return call.function === 'SIGABRT';
  return rule === UNFINISHED || (rule === 'api-error' && call.domain === 'nccl');
}

/** A rank that runs out of memory and then hangs in its clean-up has not died of it, and gets only a warning. */
function isFatal(finding: Finding): boolean {
  return FATAL.includes(finding.rule) && finding.severity !== 'note' && !followsFromWaiting(finding);
}

/** Numbers recur in another job, and in another start of this one. So a rank must also share a communicator with it. */
function mismatchesByRank({ ranks }: WaitGraph, findings: readonly Finding[]): (rank: Rank) => Finding | undefined {
  const byProcess = new Map(ranks.map((rank) => [rank.process.id, rank]));
  const keysOf = (rank: Rank | undefined, number: number | undefined): string[] =>
    rank?.summary?.communicators.map(({ identity }) => `${identity} ${number}`) ?? [];
  const byKey = new Map<string, Finding>();
  for (const mismatch of findings.filter(({ rule, severity }) => rule === MISMATCH && severity === 'error')) {
    const odd = byProcess.get(mismatch.call.process.id);
    for (const number of mismatch.ranks ?? []) for (const key of keysOf(odd, number)) byKey.set(key, mismatch);
  }
  return (rank) =>
    keysOf(rank, rank.number)
      .map((key) => byKey.get(key))
      .find(Boolean);
}

export function foldHangs(graph: WaitGraph, findings: readonly Finding[]): readonly Finding[] {
  const failing = new Set(findings.filter(isFatal).map(({ call }) => call.process.id));
  const mismatchOf = mismatchesByRank(graph, findings);
  const hangs = hangsIn(graph, failing, (rank) => mismatchOf(rank) !== undefined);
  const byProcess = new Map(
    groupBy(findings, ({ call }) => call.process.id).map((own) => [own[0].call.process.id, own]),
  );
  const replaced = new Map<Finding, Finding[]>();
  const added: Finding[] = [];

  for (const hang of hangs) {
    const ofRoots = hang.roots.flatMap(({ process }) => byProcess.get(process.id) ?? []);
    const all = hang.ranks.flatMap(({ process }) => byProcess.get(process.id) ?? []);
    for (const finding of all.filter(followsFromWaiting)) replaced.set(finding, []);
    const mismatch = hang.ranks.map(mismatchOf).find(Boolean);
    const causes = causesAmong(hang, ofRoots);
    if (mismatch && !causes.some((cause) => isWindingUp(mismatch, cause))) {
      replaced.set(mismatch, [withHang(mismatch, hang)]);
      continue;
    }
    if (mismatch) replaced.set(mismatch, []);
    if (causes.length === 0) added.push(...ownFinding(UNFINISHED, hang));
    for (const cause of causes) replaced.set(cause, [withWaiters(cause, hang)]);
  }
  return [...findings.flatMap((finding) => replaced.get(finding) ?? finding), ...added];
}

/** A rank that has failed closes its communicators or meets at a barrier, where the others go on with their step. */
function isWindingUp({ call, related }: Finding, cause: Finding): boolean {
  const isLater = ({ process, index }: CallReport): boolean =>
    process.id === cause.call.process.id && index > cause.call.index;
  return isFatal(cause) && [call, ...related.map((link) => link.call)].some(isLater);
}

/** What the roots themselves reported that accounts for the hang. */
function causesAmong({ trouble, roots }: Hang, ofRoots: readonly Finding[]): Finding[] {
  const errors = ofRoots.filter(({ severity }) => severity !== 'note');
  const crashed = roots.some(({ ending }) => isCrash(ending));
  const rules =
    trouble === 'failed' ? [...FATAL, ...(crashed ? [UNFINISHED] : [])] : trouble === 'away' ? [] : [UNFINISHED];
  const rule = rules.find((id) => errors.some((finding) => finding.rule === id));
  return groupBy(
    errors.filter((finding) => finding.rule === rule),
    ({ call }) => call.process.id,
  ).map(([first]) => first);
}
