import { basename } from 'node:path';
import { counted, formatCount, formatMs, formatRanks, someOf } from '../base/units.js';
import { severities } from '../config/levels.js';
import type { JudgedResult } from '../config/policy.js';
import type { ExcusedCalls, Finding, Summary } from '../replay/report-types.js';
import { originOfModule } from '../symbols/origin.js';
import { formatPlace, nameOf } from './calls.js';
import { endedBadly, formatBadEndings, jobSentences } from './endings-text.js';
import { briefLine, findingLines, paintSeverity, type TextOptions } from './finding-text.js';
import { bold, dim, green, join, type Text, yellow } from './text.js';
import { unfinishedLines } from './unfinished-text.js';

const MAX_NOTES_A_RULE = 3;
const UNFINISHED = 'the run did not finish';
const MAX_EXCUSED = 10;

export function* checkLines(result: JudgedResult, options: TextOptions): Generator<Text> {
  const inFull = result.findings.filter(({ severity }) => options.verbose || severity !== 'note');
  const notes = result.findings.slice(inFull.length);
  for (const finding of inFull) {
    yield* findingLines(finding, { ...options, severalProcesses: result.summary.processes > 1 });
    yield '';
  }
  if (notes.length > 0) {
    yield* noteLines(notes, options);
    yield '';
  }
  if (result.excused) {
    yield* excusedLines(result.excused, options);
    yield '';
  }
  if (result.unfinished?.length) {
    const isTold = result.findings.some(({ severity, culpritRanks }) => severity === 'error' && culpritRanks);
    if (isTold && !options.verbose) yield dim('--verbose shows where each unfinished process stands');
    else yield* unfinishedLines(result.unfinished, options);
    yield '';
  }
  yield verdict(result);
  for (const line of [...footnotes(result), ...advice(inFull)]) yield dim(line);
}

function* noteLines(notes: readonly Finding[], { sources, names }: TextOptions): Generator<Text> {
  for (const rule of new Set(notes.map((note) => note.rule))) {
    const ofRule = notes.filter((note) => note.rule === rule);
    const shown = ofRule.length > MAX_NOTES_A_RULE + 1 ? ofRule.slice(0, MAX_NOTES_A_RULE) : ofRule;
    for (const note of shown) yield briefLine(note, sources, names);
    const hidden = ofRule.length - shown.length;
    if (hidden > 0) yield dim(`... and ${counted(hidden, `more ${rule} note`)}; --verbose shows them`);
  }
}

function* excusedLines(excused: readonly ExcusedCalls[], { sources }: TextOptions): Generator<Text> {
  yield bold('Slow calls that are not stalls');
  for (const { call, reason, count, totalMs } of excused.slice(0, MAX_EXCUSED)) {
    const took = `${formatMs(totalMs)}${count > 1 ? ` in ${counted(count, 'call')}` : ''}`;
    yield `  ${formatPlace(call.location, sources)}: ${nameOf(call)} took ${took}, but ${reason}.`;
  }
  if (excused.length > MAX_EXCUSED) yield dim(`  ... and ${formatCount(excused.length - MAX_EXCUSED)} shorter`);
}

export function verdict({ findings, summary, suppressed, baselined, unfinished }: JudgedResult): Text {
  const tallies = severities.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [paintSeverity(severity, counted(count, severity))] : [];
  });
  const isClear = findings.every(({ severity }) => severity === 'note');
  if (isClear) tallies.unshift(allClear(summary, baselined?.length));
  if (!isClear && unfinished?.length) tallies.push(bold(yellow(UNFINISHED)));
  if (suppressed?.length) tallies.push(`${formatCount(suppressed.length)} suppressed`);
  if (baselined?.length) tallies.push(`${formatCount(baselined.length)} in the baseline`);
  const caveat = formatBadEndings(summary) || (unfinished?.length ? UNFINISHED : '');
  if (isClear && caveat) tallies.push(bold(yellow(`but ${caveat}`)));
  return [join(tallies, ', '), '.'];
}

function allClear({ calls, complete, endings, missingRanks, leftOut, window }: Summary, known = 0): Text {
  if (calls === 0) return bold(yellow('Nothing to check'));
  const none = `No ${known > 0 ? 'new ' : ''}errors or warnings${window && complete ? ' in the window' : ''}`;
  if (!complete) return bold(yellow(`${none} in the part that was recorded`));
  if (missingRanks.length > 0) return bold(yellow(`${none} without ${formatRanks(missingRanks)}`));
  if (leftOut) return bold(yellow(`${none} in the latest job`));
  return bold(endings.some((ending) => endedBadly(ending) || ending.kind === 'running') ? yellow(none) : green(none));
}

/** What was checked, and what was not. */
export function footnotes(result: JudgedResult): string[] {
  return [formatScope(result.summary), ...jobSentences(result.summary), ...limits(result)];
}

/** What was checked. */
export function formatScope({ calls, threads, processes, predicted, divergences, counted: queries }: Summary): string {
  const scope = `Checked ${counted(calls, 'call')} on ${counted(threads, 'thread')}`;
  const where = ` in ${counted(processes, 'process', 'processes')}`;
  const unlogged = queries > 0 ? `, and counted ${counted(queries, 'query', 'queries')}` : '';
  const wrong = divergences > 0 ? `${formatCount(divergences)} wrongly` : 'all correctly';
  const model = predicted > 0 ? ` The model predicted ${counted(predicted, 'result')}, ${wrong}.` : '';
  return `${scope}${where}${unlogged}.${model}`;
}

function* limits({ summary, rulesOff, findings }: JudgedResult): Generator<string> {
  if (summary.unmodelled.length > 0) yield `Not modelled: ${someOf(summary.unmodelled)}.`;
  if (summary.unseen) yield `Not seen: ${summary.unseen.join('; ')}.`;
  if (rulesOff?.length) yield `Rules turned off: ${rulesOff.join(', ')}.`;
  if (summary.calls > 0 && findings.every(({ severity }) => severity === 'note')) {
    yield 'Loads and stores inside kernels are out of sight; compute-sanitizer checks those.';
  }
}

function* advice(findings: readonly Finding[]): Generator<string> {
  const locations = findings
    .map(({ call }) => call.location)
    .filter((frame) => originOfModule(frame?.module ?? '') === 'user');
  const bare = new Set(locations.flatMap((frame) => (frame?.module && !frame.file ? [basename(frame.module)] : [])));
  if (bare.size > 0) yield `No debug information in ${someOf([...bare])}: build with -g to see files and lines.`;
  if (findings[0]) yield `For more about a rule: cutrace explain ${findings[0].rule}`;
}
