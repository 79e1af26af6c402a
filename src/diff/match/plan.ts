/** Decides, from the surveys of one process in all runs, how the calls of each site group are compared. */
import { allEqual, distinct } from '../../base/collections.js';
import type { CallSite } from '../survey/call-site.js';
import type { Survey } from '../survey/survey.js';
import { rolesOf } from '../survey/threads.js';
import { CountVariance, type VarianceReason } from '../variance/count-variance.js';
import { type MatchedThread, matchThreads, SHARED } from './match-threads.js';
import { groupCallSites, type SiteGroup } from './site-groups.js';
import { UnevenSources } from './sources.js';

export interface ComparePolicy {
  readonly group: SiteGroup;
  /** Why the number of its calls is not compared, if it is not. */
  readonly variance: VarianceReason | undefined;
  readonly matchedThread: MatchedThread;
  /** The objects that it makes are told apart by their order. */
  readonly numbered: boolean;
}

/** Bounds the memory for ordinals. A group that makes more objects has them compared without their order. */
const MOST_NUMBERED = 1024;

export class Plan {
  /** By group id. */
  readonly policies: readonly ComparePolicy[];
  /** By id. */
  readonly matchedThreads: readonly MatchedThread[];
  /** Some runs saw the runtime's calls and others did not, so only the driver's are compared. */
  readonly driverOnly: boolean;
  readonly uneven: UnevenSources;
  private readonly byCallSite = new Map<CallSite, ComparePolicy>();

  constructor(readonly surveys: readonly Survey[]) {
    this.driverOnly = !allEqual(surveys.map(({ callSites }) => callSites.some(({ fn }) => fn.domain.forwards)));
    this.uneven = new UnevenSources(surveys.map(({ process }) => process));
    const isCompared = ({ fn: { domain } }: CallSite) =>
      !(this.driverOnly && domain.forwards) && !this.uneven.feed(domain);
    const groups = groupCallSites(surveys, surveys.map(rolesOf), isCompared);
    const matchedThreads = matchThreads(groups);
    const countVariance = new CountVariance(surveys, groups);
    this.matchedThreads = distinct([SHARED, ...matchedThreads.values()]).sort((a, b) => a.id - b.id);
    this.policies = groups.map((group) => decidePolicy(group, matchedThreads.get(group) ?? SHARED, countVariance));
    for (const policy of this.policies) {
      for (const callSite of policy.group.callSites.flat()) this.byCallSite.set(callSite, policy);
    }
  }

  /** By call site id. */
  policiesIn(survey: Survey): (ComparePolicy | undefined)[] {
    return survey.callSites.map((callSite) => this.byCallSite.get(callSite));
  }
}

function decidePolicy(group: SiteGroup, matchedThread: MatchedThread, countVariance: CountVariance): ComparePolicy {
  const variance = countVariance.reasonFor(group);
  const few = group.hasEqualCounts && (group.counts[0] ?? 0) <= MOST_NUMBERED;
  return {
    group,
    variance,
    matchedThread,
    numbered: matchedThread.deterministic && few && !variance,
  };
}
