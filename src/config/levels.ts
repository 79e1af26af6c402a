import type { Finding, Severity } from '../replay/report-types.js';

/** Gravest first. */
export const severities = ['error', 'warning', 'note'] as const satisfies readonly Severity[];

/** `on` leaves each finding the severity that its rule gave it. */
export const ruleLevels = [...severities, 'on', 'off'] as const;
export type RuleLevel = (typeof ruleLevels)[number];

export const failOnLevels = ['error', 'warning', 'never'] as const;
export type FailOn = (typeof failOnLevels)[number];

/** Negative if `a` is the graver. */
export function compareSeverities(a: Severity, b: Severity): number {
  return severities.indexOf(a) - severities.indexOf(b);
}

export function fails(finding: Finding, failOn: FailOn): boolean {
  return failOn !== 'never' && compareSeverities(finding.severity, failOn) <= 0;
}
