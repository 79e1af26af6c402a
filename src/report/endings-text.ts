/** How a job's processes ended, and which of its ranks and files were not checked. */
import { groupBy } from '../base/collections.js';
import { counted, formatRanks, someOf } from '../base/units.js';
import type { ProcessEnding, Summary } from '../replay/report-types.js';
import { formatWindow } from './window.js';

const MAX_GROUPS = 8;

export function endedBadly({ kind, exitCode }: ProcessEnding): boolean {
  return kind === 'exit' ? Boolean(exitCode) : kind === 'abrupt' || kind === 'timeout';
}

function phraseOf({ kind, exitCode, signal }: ProcessEnding, several: boolean): string {
  const was = several ? 'were' : 'was';
  if (kind === 'exit') return exitCode === undefined ? 'exited' : `exited with status ${exitCode}`;
  if (kind === 'abrupt') return signal ? `${was} killed by ${signal}` : 'ended without a normal exit';
  return { exec: 'ran another program', running: `${was} still running`, timeout: `${was} ended as hung` }[kind];
}

/** A rank stands for its processes only if all of them ended alike. */
function subjectOf(group: readonly ProcessEnding[], all: readonly ProcessEnding[]): string {
  if (all.length === 1) return 'the process';
  if (group.length === all.length)
    return all.length === 2 ? 'both processes' : `all ${counted(all.length, 'process', 'processes')}`;
  const ranks = new Set(group.flatMap(({ process }) => process.rank ?? []));
  const ofRanks = all.filter(({ process }) => process.rank !== null && ranks.has(process.rank));
  const unranked = group.filter(({ process }) => process.rank === null).map(({ process }) => String(process.pid));
  const ranked = group.length - unranked.length;
  const some = ranked < ofRanks.length ? `${counted(ranked, 'process', 'processes')} of ` : '';
  return [
    ...(ranked > 0 ? [some + formatRanks([...ranks])] : []),
    ...(unranked.length > 0 ? [`${unranked.length > 1 ? 'pids' : 'pid'} ${someOf(unranked)}`] : []),
  ].join(' and ');
}

/** One clause for each way in which the chosen processes ended, the bad ways first. */
function clauses(chosen: readonly ProcessEnding[], all: readonly ProcessEnding[]): string {
  const groups = groupBy(chosen, (ending) => phraseOf(ending, false));
  groups.sort(([a], [b]) => Number(endedBadly(b)) - Number(endedBadly(a)));
  const rest = groups.slice(MAX_GROUPS).flat().length;
  return [
    ...groups.slice(0, MAX_GROUPS).map((group) => `${subjectOf(group, all)} ${phraseOf(group[0], group.length > 1)}`),
    ...(rest > 0 ? [`${counted(rest, 'process', 'processes')} ended otherwise`] : []),
  ].join('; ');
}

/** As in "rank 3 was killed by SIGSEGV"; empty if all ended well. */
export function formatBadEndings({ endings }: Summary): string {
  return clauses(endings.filter(endedBadly), endings);
}

/** Sentences on how each process ended, and on the span, ranks and jobs that the check did not cover. */
export function jobSentences({ endings, missingRanks, jobs, leftOut, window }: Summary): string[] {
  const sentences = [
    window !== undefined && `the trace is a window: ${formatWindow(window)}`,
    clauses(endings, endings),
    missingRanks.length > 0 && `not in this trace: ${formatRanks(missingRanks)}`,
    jobs !== undefined && `the trace holds ${counted(jobs, 'job')}, and all were checked`,
    leftOut !== undefined && formatLeftOut(leftOut),
  ];
  return sentences.flatMap((text) => (text ? `${text.charAt(0).toUpperCase()}${text.slice(1)}.` : []));
}

export function formatLeftOut(files: readonly string[]): string {
  return `the folder mixes jobs, so the files of an earlier one were left out: ${someOf(files)}`;
}
