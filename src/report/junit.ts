/** A check as JUnit XML: a test case for each finding, for each rule without one, and for the trace itself. */
import { type FailOn, fails } from '../config/levels.js';
import type { JudgedResult } from '../config/policy.js';
import type { Finding } from '../replay/report-types.js';
import { formatPlace } from './calls.js';
import { formatScope } from './check-text.js';
import { jobSentences } from './endings-text.js';
import { findingLines } from './finding-text.js';
import type { RuleInfo } from './rule-pages.js';
import type { Sources } from './sources.js';
import { escapeControls, render, type Text } from './text.js';

export interface JunitOptions {
  readonly rules: readonly RuleInfo[];
  readonly sources: Sources;
  readonly failOn: FailOn;
  readonly allowIncomplete?: boolean;
}

type Attributes = Readonly<Record<string, string | number | null | undefined>>;

interface TestCase {
  readonly attributes: Attributes;
  readonly outcome?: {
    readonly tag: 'failure' | 'error' | 'skipped' | 'system-out';
    readonly attributes?: Attributes;
    readonly body?: readonly Text[];
  };
}

export function* junitLines(result: JudgedResult, options: JunitOptions): Generator<string> {
  const cases = [traceCase(result, options), ...findingCases(result, options), ...quietCases(result, options)];
  const count = (tag: string) => cases.filter(({ outcome }) => outcome?.tag === tag).length;
  const totals = { name: 'cutrace', tests: cases.length, failures: count('failure'), errors: count('error') };
  yield '<?xml version="1.0" encoding="UTF-8"?>';
  yield `<testsuites${formatAttributes(totals)}>`;
  yield `  <testsuite${formatAttributes({ ...totals, skipped: count('skipped') })}>`;
  for (const testCase of cases) yield* caseLines(testCase);
  yield '  </testsuite>';
  yield '</testsuites>';
}

function traceCase({ summary }: JudgedResult, { allowIncomplete }: JunitOptions): TestCase {
  const attributes = { classname: 'cutrace', name: 'the trace is complete' };
  const body = [formatScope(summary), ...jobSentences(summary)];
  if (summary.complete && summary.calls > 0) return { attributes, outcome: { tag: 'system-out', body } };
  const message = [...new Set(summary.losses)].join('; ') || 'the trace holds no CUDA calls';
  return { attributes, outcome: { tag: allowIncomplete ? 'skipped' : 'error', attributes: { message }, body } };
}

function findingCases(result: JudgedResult, { sources, failOn }: JunitOptions): TestCase[] {
  const identify = (finding: Finding): Attributes => {
    const frame = finding.call.location;
    const name = `${finding.rule} at ${formatPlace(frame, sources)} [${finding.fingerprint}]`;
    return { classname: `cutrace.${finding.rule}`, name, file: frame?.file && sources.path(frame.file) };
  };
  const reported = (finding: Finding): TestCase => {
    const body = [...findingLines(finding, { sources, severalProcesses: result.summary.processes > 1 })];
    const outcome: TestCase['outcome'] = fails(finding, failOn)
      ? { tag: 'failure', attributes: { type: finding.severity, message: finding.message }, body }
      : { tag: 'system-out', body };
    return { attributes: identify(finding), outcome };
  };
  const skipped = (finding: Finding, message: string): TestCase => ({
    attributes: identify(finding),
    outcome: { tag: 'skipped', attributes: { message } },
  });
  return [
    ...result.findings.map(reported),
    ...(result.suppressed ?? []).map((finding) => skipped(finding, `suppressed: ${finding.reason}`)),
    ...(result.baselined ?? []).map((finding) => skipped(finding, 'in the baseline')),
  ];
}

function quietCases(result: JudgedResult, { rules }: JunitOptions): TestCase[] {
  const { findings, suppressed = [], baselined = [], rulesOff = [] } = result;
  const fired = new Set([...findings, ...suppressed, ...baselined].map(({ rule }) => rule));
  return rules
    .filter(({ id }) => !fired.has(id))
    .map(({ id }) => ({
      attributes: { classname: `cutrace.${id}`, name: id },
      outcome: rulesOff.includes(id) ? { tag: 'skipped', attributes: { message: 'turned off' } } : undefined,
    }));
}

function* caseLines({ attributes, outcome }: TestCase): Generator<string> {
  yield `    <testcase${formatAttributes(attributes)}${outcome ? '>' : '/>'}`;
  if (!outcome) return;
  const body = (outcome.body ?? []).map((line) => escapeXml(render(line))).join('\n');
  yield* `      <${outcome.tag}${formatAttributes(outcome.attributes ?? {})}>${body}</${outcome.tag}>`.split('\n');
  yield '    </testcase>';
}

function formatAttributes(attributes: Attributes): string {
  return Object.entries(attributes)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => ` ${name}="${escapeXml(String(value)).replaceAll('"', '&quot;')}"`)
    .join('');
}

function escapeXml(text: string): string {
  return escapeControls(text).replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
