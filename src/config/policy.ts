/**
 * What a project makes of a check's findings. This comes after the replay, so turning a rule off hides its findings
 * and never hands the same bug to another rule.
 */
import type { CheckResult, Finding } from '../replay/report-types.js';
import type { Baseline, KnownFinding } from './baseline.js';
import type { Config } from './config.js';
import { compareSeverities } from './levels.js';
import { type Suppression, suppresses } from './suppressions.js';

export interface Policy extends Pick<Config, 'rules' | 'suppressions'> {
  readonly baseline?: Baseline;
}

export interface SuppressedFinding extends Finding {
  readonly reason: string;
}

/** A check whose `findings` are only those that count. Each addition is present if its setting was used. */
export interface JudgedResult extends CheckResult {
  readonly rulesOff?: readonly string[];
  readonly suppressed?: readonly SuppressedFinding[];
  readonly unusedSuppressions?: readonly Suppression[];
  /** Findings that the baseline lists. */
  readonly baselined?: readonly Finding[];
}

export function applyPolicy(result: CheckResult, { rules = {}, suppressions = [], baseline }: Policy): JudgedResult {
  const rulesOff = Object.keys(rules).filter((id) => rules[id] === 'off');
  const enabled = result.findings.filter((finding) => levelOf(finding, rules) !== 'off');
  const { remaining, suppressed, unusedSuppressions } = suppress(enabled, suppressions);
  const known = knownAmong(remaining, baseline ?? []);
  const findings = remaining.filter((finding) => !known.has(finding)).map((finding) => withLevel(finding, rules));
  return {
    ...result,
    findings: findings.sort((a, b) => compareSeverities(a.severity, b.severity)),
    ...(rulesOff.length > 0 && { rulesOff }),
    ...(suppressions.length > 0 && { suppressed, unusedSuppressions }),
    ...(baseline && { baselined: [...known] }),
  };
}

/** What a new baseline should hold: the findings that the policy leaves, at their rules' own severities. */
export function findingsForBaseline(result: CheckResult, policy: Policy): readonly Finding[] {
  return applyPolicy(result, { ...policy, baseline: result.findings }).baselined ?? [];
}

function suppress(findings: readonly Finding[], suppressions: readonly Suppression[]) {
  const remaining: Finding[] = [];
  const suppressed: SuppressedFinding[] = [];
  const unused = new Set(suppressions);
  for (const finding of findings) {
    const matching = suppressions.filter((suppression) => suppresses(suppression, finding));
    for (const suppression of matching) unused.delete(suppression);
    if (matching[0]) suppressed.push({ ...finding, reason: matching[0].reason });
    else remaining.push(finding);
  }
  return { remaining, suppressed, unusedSuppressions: [...unused] };
}

/** Each entry excuses one finding, and none that has grown graver since, unless by passing to another rule. */
function knownAmong(findings: readonly Finding[], baseline: Baseline): Set<Finding> {
  const unclaimed = baseline.toSorted((a, b) => compareSeverities(b.severity, a.severity));
  const known = new Set<Finding>();
  for (const finding of findings) {
    const position = unclaimed.findIndex(
      (entry) =>
        entry.fingerprint === finding.fingerprint &&
        (compareSeverities(entry.severity, finding.severity) <= 0 || isFormer(entry, finding)),
    );
    if (position < 0) continue;
    unclaimed.splice(position, 1);
    known.add(finding);
  }
  return known;
}

function isFormer({ rule, severity }: KnownFinding, { formerRule }: Finding): boolean {
  return rule !== undefined && rule === formerRule && severity !== 'note';
}

function levelOf({ rule, formerRule = rule }: Finding, rules: NonNullable<Policy['rules']>) {
  return rules[rule] ?? rules[formerRule] ?? 'on';
}

function withLevel(finding: Finding, rules: NonNullable<Policy['rules']>): Finding {
  const level = levelOf(finding, rules);
  return level === 'on' || level === 'off' ? finding : { ...finding, severity: level };
}
