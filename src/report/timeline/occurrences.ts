/** A check for a timeline, which wants more than findings hold: the cause of each stall, not only of the worst. */
import { applyPolicy, type JudgedResult, type Policy } from '../../config/policy.js';
import { type CallId, type CausedCall, causeKey, longest } from '../../replay/causes.js';
import { checkProcesses, combineResults } from '../../replay/check.js';
import type { ProcessResult } from '../../replay/check-process.js';
import type { CallReport, Finding } from '../../replay/report-types.js';
import type { RuleSettings } from '../../replay/rules/rule.js';
import type { Trace } from '../../trace/process.js';
import { nameOf } from '../calls.js';

export interface LocatedFinding {
  readonly finding: Finding;
  /** The one that the finding describes comes first, and of stalls the longest follow. */
  readonly occurrences: readonly CausedCall[];
}

export interface LocatedResult {
  readonly result: JudgedResult;
  /** In the order of the result's findings. */
  readonly located: readonly LocatedFinding[];
}

export interface LocateOptions {
  readonly settings: RuleSettings;
  readonly policy: Policy;
  readonly onProgress?: (fraction: number) => void;
}

export function idOf({ process, index }: CallReport): CallId {
  return { process: process.id, index };
}

export async function checkAndLocate(trace: Trace, options: LocateOptions): Promise<LocatedResult> {
  const { settings, policy, onProgress } = options;
  const results = await checkProcesses(trace, { ...settings, keepCauses: true, onProgress });
  const result = applyPolicy(combineResults(results, settings, trace), policy);
  return {
    result,
    located: result.findings.map((finding) => ({ finding, occurrences: occurrencesOf(finding, results) })),
  };
}

function occurrencesOf(
  { rule, call, related, occurrences, stalledMs }: Finding,
  results: readonly ProcessResult[],
): CausedCall[] {
  const key = causeKey(rule, nameOf(call), call.location);
  const noted = longest(results.flatMap(({ causes }) => causes?.get(key) ?? []));
  const keyOf = ({ process, index }: CallId): string => `${process} ${index}`;
  const causesOf = new Map(noted.map((each) => [keyOf(each), each.causes]));
  const causes = related.filter(({ role }) => role !== 'consequence');
  const candidates: CausedCall[] = [
    { ...idOf(call), causes: causes.map(({ call: cause, role, label }) => ({ ...idOf(cause), role, label })) },
    // Stalls at one line are one finding. Other faults there can be several, each with its own cause.
    ...(stalledMs === undefined ? [] : noted),
    ...occurrences.map((each) => ({ ...each, causes: causesOf.get(keyOf(each)) ?? [] })),
  ];
  const seen = new Set<string>();
  return candidates.filter((each) => !seen.has(keyOf(each)) && seen.add(keyOf(each)));
}
