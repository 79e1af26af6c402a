/** A check as a SARIF 2.1.0 log, for code scanning. */
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { JudgedResult } from '../config/policy.js';
import type { CallReport, Finding } from '../replay/report-types.js';
import type { Frame } from '../symbols/frame.js';
import { formatExtent } from './finding-text.js';
import { packageVersion } from './package.js';
import { type RuleInfo, rulePage } from './rule-pages.js';
import type { Sources } from './sources.js';

export interface SarifOptions {
  readonly rules: readonly RuleInfo[];
  readonly sources: Sources;
}

export function toSarif(result: JudgedResult, { rules, sources }: SarifOptions): object {
  const { findings, suppressed = [], baselined, summary } = result;
  const results = [
    ...findings.map((finding) => ({ ...toResult(finding, sources), ...(baselined && { baselineState: 'new' }) })),
    ...(baselined ?? []).map((finding) => ({ ...toResult(finding, sources), baselineState: 'unchanged' })),
    ...suppressed.map((finding) => ({
      ...toResult(finding, sources),
      suppressions: [{ kind: 'external', justification: finding.reason }],
    })),
  ];
  const problems = summary.calls === 0 ? ['it holds no CUDA calls', ...summary.losses] : summary.losses;
  const invocation = {
    executionSuccessful: summary.complete && summary.calls > 0,
    toolExecutionNotifications: [...new Set(problems)].map((problem) => ({
      level: 'warning',
      message: message(`The trace is incomplete: ${problem}`),
    })),
  };
  const driver = { name: 'cutrace', version: packageVersion(), rules: rules.map(toDescriptor) };
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [{ tool: { driver }, invocations: [invocation], results, properties: { summary } }],
  };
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

function toResult(finding: Finding, sources: Sources): object {
  const { rule, severity, count, call, related, stalledMs, worstMs, ranks } = finding;
  const extent = formatExtent(finding);
  const frames = call.stack.map((frame) => ({
    location: toLocation(frame, sources),
    module: frame.module ?? undefined,
  }));
  return {
    ruleId: rule,
    level: severity,
    message: message(`${finding.message}${extent && ` (${extent})`}\n${finding.hint}`.trim()),
    locations: [locationOfCall(call, sources)],
    relatedLocations: related.map((step, position) => ({
      id: position + 1,
      ...locationOfCall(step.call, sources),
      message: message(step.label),
      properties: { role: step.role },
    })),
    ...(frames.length > 0 && { stacks: [{ frames }] }),
    partialFingerprints: { 'cutrace/v1': finding.fingerprint },
    occurrenceCount: count,
    properties: { stalledMs, worstMs, ranks },
  };
}

/** In SARIF's plain text, `[text](target)` is a link. */
function message(text: string): { text: string } {
  return { text: text.replace(/\[([^[\]]*)\]\(/g, '\\[$1\\](') };
}

function locationOfCall(call: CallReport, sources: Sources): object {
  const frame = call.location;
  return frame ? toLocation(frame, sources) : { logicalLocations: [{ name: call.function, kind: 'function' }] };
}

function toLocation(frame: Frame, sources: Sources): object {
  const logicalLocations = frame.function ? [{ fullyQualifiedName: frame.function, kind: 'function' }] : undefined;
  return { physicalLocation: toPhysicalLocation(frame, sources), logicalLocations };
}

function toPhysicalLocation({ file, line, module, offset }: Frame, sources: Sources): object | undefined {
  if (file) return { artifactLocation: toArtifact(sources.path(file)), region: line ? { startLine: line } : undefined };
  if (!module) return undefined;
  const address = Number(offset ?? Number.NaN);
  return {
    artifactLocation: toArtifact(sources.path(module)),
    address: Number.isSafeInteger(address) ? { relativeAddress: address } : undefined,
  };
}

/** Relative paths are from the working directory, which code scanning takes to be the repository's root. */
function toArtifact(path: string): object {
  const url = pathToFileURL(path);
  if (isAbsolute(path)) return { uri: url.href.replace(/[[\]|^]/g, encodeURIComponent) };
  return { uri: Buffer.from(path).toString().split(/[\\/]/).map(encodeURIComponent).join('/'), uriBaseId: '%SRCROOT%' };
}
