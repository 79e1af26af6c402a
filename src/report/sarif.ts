/** A check as a SARIF 2.1.0 log, for code scanning. */

import { isAbsolute, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { distinct } from '../base/collections.js';
import { counted } from '../base/units.js';
import type { JudgedResult } from '../config/policy.js';
import type { CallReport, Finding, Summary } from '../replay/report-types.js';
import type { Frame } from '../symbols/frame.js';
import { endedBadly, jobSentences } from './endings-text.js';
import { driverQuotes, formatExtent } from './finding-text.js';
import { packageVersion } from './package.js';
import { type RuleInfo, rulePage } from './rule-pages.js';
import type { Sources } from './sources.js';
import { KEPT_NOTE } from './window.js';

export interface SarifOptions {
  readonly rules: readonly RuleInfo[];
  readonly sources: Sources;
  /** The trace's path, which stands as the place of a call that has no other. */
  readonly trace: string;
  /**
   * Use SARIF's own marks for accepted findings and incomplete traces. GitHub ignores the first, and so opens alerts for
   * them, and refuses a log with the second.
   */
  readonly full?: boolean;
}

/** GitHub refuses a run with more. */
const MAX_RESULTS = 25_000;

export function toSarif(result: JudgedResult, options: SarifOptions): object {
  const { findings, suppressed = [], baselined, summary } = result;
  const { rules, sources, full } = options;
  const seen = new Map<string, number>();
  const resultOf = (finding: Finding) => {
    const repeat = (seen.get(finding.fingerprint) ?? 0) + 1;
    seen.set(finding.fingerprint, repeat);
    return toResult(finding, repeat, options);
  };
  const open = findings.map((finding) => ({ ...resultOf(finding), ...(baselined && { baselineState: 'new' }) }));
  const accepted = [
    ...(baselined ?? []).map((finding) => ({ ...resultOf(finding), baselineState: 'unchanged' })),
    ...suppressed.map((finding) => ({
      ...resultOf(finding),
      suppressions: [{ kind: 'external', justification: finding.reason }],
    })),
  ];
  const omitted = full ? 0 : open.length - MAX_RESULTS;
  const invocation = {
    executionSuccessful: !full || (summary.complete && summary.calls > 0),
    workingDirectory: { uri: fileUri(join(sources.workingDirectory, '/')) },
    toolExecutionNotifications: [
      ...notificationsOf(summary),
      ...(omitted > 0 ? [notification('warning', `The mildest ${counted(omitted, 'finding')} did not fit.`)] : []),
    ],
  };
  const driver = { name: 'cutrace', version: packageVersion(), rules: rules.map(toDescriptor) };
  const contents = full
    ? { results: [...open, ...accepted], properties: { summary } }
    : { results: open.slice(0, MAX_RESULTS), properties: { summary, accepted } };
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver }, invocations: [invocation], ...contents }],
  };
}

function notificationsOf(summary: Summary): object[] {
  const problems = summary.calls === 0 ? ['it holds no CUDA calls', ...summary.losses] : summary.losses;
  const level = summary.endings.some(endedBadly) || summary.missingRanks.length > 0 ? 'warning' : 'note';
  return [
    ...distinct(problems).map((problem) => notification('warning', `The trace is incomplete: ${problem}`)),
    ...jobSentences(summary).map((sentence) => notification(level, sentence)),
  ];
}

function notification(level: 'warning' | 'note', text: string): object {
  return { level, message: message(text) };
}

function toDescriptor({ id, severity, summary }: RuleInfo): object {
  return {
    id,
    shortDescription: { text: summary },
    fullDescription: { text: summary },
    help: { text: `${summary} See \`cutrace explain ${id}\`.`, markdown: rulePage(id) },
    defaultConfiguration: { level: severity },
  };
}

/** `repeat` counts the findings with this fingerprint, from 1. */
function toResult(finding: Finding, repeat: number, options: SarifOptions): object {
  const { sources } = options;
  const { rule, severity, count, call, related, sites = [], stalledMs, worstMs, ranks, culpritRanks } = finding;
  const extent = formatExtent(finding);
  const frames = call.stack.map((frame) => ({
    location: toLocation(frame, sources),
    module: frame.module ?? undefined,
  }));
  return {
    ruleId: rule,
    level: severity,
    message: message(
      [`${finding.message}${extent && ` (${extent})`}`, ...driverQuotes(call), finding.hint].join('\n').trim(),
    ),
    locations: [locationOfCall(call, options)],
    relatedLocations: [
      ...related.map((step) => ({
        ...locationOfCall(step.call, options),
        message: message(step.call.kept ? `${step.label} (${KEPT_NOTE})` : step.label),
        properties: { role: step.role },
      })),
      ...sites.map((site) => ({
        ...locationOfCall({ ...site, function: call.function }, options),
        message: message(site.label),
        properties: { role: 'site', bytes: site.bytes, count: site.count, ms: site.ms },
      })),
    ].map((location, position) => ({ id: position + 1, ...location })),
    ...(frames.length > 0 && { stacks: [{ frames }] }),
    // GitHub follows an alert from run to run by the second alone.
    partialFingerprints: {
      'cutrace/v1': finding.fingerprint,
      primaryLocationLineHash: `${finding.fingerprint}:${repeat}`,
    },
    occurrenceCount: count,
    properties: { stalledMs, worstMs, gainMsPerStep: finding.gainMsPerStep, ranks, culpritRanks },
  };
}

/** In SARIF's plain text, `[text](target)` is a link. */
function message(text: string): { text: string } {
  return { text: text.replace(/\[([^[\]]*)\]\(/g, '\\[$1\\](') };
}

/** Code scanning needs a file and a line of every location, so a binary, or at worst the trace, stands with line 1. */
function locationOfCall(
  call: Pick<CallReport, 'location' | 'stack' | 'function'>,
  { sources, trace }: SarifOptions,
): object {
  const frame = [call.location, ...call.stack].find((each) => each?.file || each?.module);
  const { physicalLocation, logicalLocations } = frame
    ? toLocation(frame, sources)
    : {
        physicalLocation: { artifactLocation: toArtifact(sources.path(trace)) },
        logicalLocations: [{ name: call.function, kind: 'function' }],
      };
  return { physicalLocation: { region: { startLine: 1 }, ...physicalLocation }, logicalLocations };
}

function toLocation(frame: Frame, sources: Sources) {
  const logicalLocations = frame.function ? [{ fullyQualifiedName: frame.function, kind: 'function' }] : undefined;
  return { physicalLocation: toPhysicalLocation(frame, sources), logicalLocations };
}

function toPhysicalLocation({ file, line, module, offset }: Frame, sources: Sources): object | undefined {
  if (file) return { artifactLocation: toArtifact(sources.path(file)), ...(line && { region: { startLine: line } }) };
  if (!module) return undefined;
  const address = Number(offset ?? Number.NaN);
  return {
    artifactLocation: toArtifact(sources.path(module)),
    address: Number.isSafeInteger(address) ? { relativeAddress: address } : undefined,
  };
}

/** Relative paths are from the working directory, which code scanning takes to be the repository's root. */
function toArtifact(path: string): object {
  if (isAbsolute(path)) return { uri: fileUri(path) };
  return { uri: Buffer.from(path).toString().split(/[\\/]/).map(encodeURIComponent).join('/'), uriBaseId: '%SRCROOT%' };
}

function fileUri(path: string): string {
  return pathToFileURL(path).href.replace(/[[\]|^]/g, encodeURIComponent);
}
