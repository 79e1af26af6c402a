/** What `out-of-memory` and `leak` both say of the lines that hold memory. Lines come the largest first. */
import { basename } from 'node:path';
import { distinct, least, sum } from '../../base/collections.js';
import { counted, formatBytes } from '../../base/units.js';
import type { Call } from '../../trace/call.js';
import { unitOf } from '../memory/lines.js';
import type { SurveyedLine } from '../memory/survey.js';
import type { Site } from '../report-types.js';
import { frameworkOf } from './libraries.js';
import type { Checker, Link } from './rule.js';
import { link } from './words.js';

export const MOST_SITES = 5;
const MOST_LINKS = 3;

/** As in "by 16 MiB a step". */
export function rateOf(lines: readonly SurveyedLine[]): string {
  const bytes = sum(lines, ({ growth }) => growth?.bytesPerStep ?? 0);
  return bytes > 0 ? `by ${formatBytes(bytes)} a step` : 'as the program runs';
}

export function lineName({ describer }: Checker, site: number): string {
  const frame = describer.stacks.location(site);
  return frame?.file && frame.line ? `${basename(frame.file)}:${frame.line}` : 'one place';
}

export function growthWords(checker: Checker, growing: readonly SurveyedLine[]): string {
  const name = lineName(checker, growing[0]?.account.site ?? 0);
  const others = growing.length > 1 ? ` and ${counted(growing.length - 1, 'other line')} grow` : ' grows';
  return `${name}${others} ${rateOf(growing)}`;
}

export function holderSites({ describer }: Checker, lines: readonly SurveyedLine[]): Site[] {
  return lines.slice(0, MOST_SITES).map((line) => ({
    label: `holds ${formatBytes(line.bytes)} in ${counted(line.count, unitOf(line))}${line.growth ? `, and grows ${rateOf([line])}` : ''}`,
    ...describer.placeOf(line.account.site),
    bytes: line.bytes,
    count: line.count,
  }));
}

/** A call that made a typical one of what the line holds. */
export function sampleOf({ holdings, account }: SurveyedLine): Call {
  const own = holdings.filter(({ created }) => created?.site === account.site);
  return own[own.length >> 1]?.created ?? account.first;
}

function isPyTorchs(checker: Checker, line: SurveyedLine | undefined): boolean {
  return line !== undefined && frameworkOf(checker, line.account.first) === 'PyTorch';
}

/** The line that was the last to begin its pile, and so comes last in a step. In an autograd graph, it holds all before it. */
function lastOf(growing: readonly SurveyedLine[]): SurveyedLine | undefined {
  return least(growing, ({ holdings }) => -(holdings[0]?.created?.index ?? 0));
}

/** Links to the lines that grow, but for `shown`, which the finding already leads with. */
export function growthLinks(
  checker: Checker,
  growing: readonly SurveyedLine[],
  shown: SurveyedLine | undefined,
): (Link | undefined)[] {
  const last = growing.length > 1 && isPyTorchs(checker, growing[0]) ? lastOf(growing) : undefined;
  return distinct([growing[0], last, ...growing])
    .flatMap((line) => (line && line !== shown ? line : []))
    .slice(0, MOST_LINKS)
    .map((line) => {
      const label = line === last ? 'the last of what each step leaves is made here' : `grows here, ${rateOf([line])}`;
      return link('grows', label, sampleOf(line));
    });
}

/** What grows from several stacks is a whole computation, whose result holds on to its steps. */
export function growthCure(checker: Checker, growing: readonly SurveyedLine[]): string {
  const [first] = growing;
  if (!first || !frameworkOf(checker, first.account.first)) {
    const verb = first && unitOf(first) === 'block' ? 'Give each back to its pool' : 'Free each';
    return `${verb} after its last use, or take one outside the loop and reuse it.`;
  }
  const sites = growing.flatMap(({ holdings }) =>
    holdings.slice(holdings.length >> 1).map(({ created }) => created?.site),
  );
  const graph = isPyTorchs(checker, first) && distinct(sites).length > 1;
  return `Look for a list, a dictionary or a running total that keeps these, or a view of one. Keep only the latest few, or a copy on the host.${graph ? ' A loss or a hidden state that is kept without .item() or .detach() keeps its whole autograd graph.' : ''}`;
}
