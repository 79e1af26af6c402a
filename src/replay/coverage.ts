/**
 * Whether a trace's losses leave enough for a finding to stand.
 *
 * A rule that concludes from calls which are there, such as a second free, stands unless calls are known to be missing
 * between its cause and its call. The head of a run does not count for that, nor a loss that has no known time.
 *
 * A rule that concludes from calls which are not there, such as a missing wait, names the span in which none may be
 * missing, and any loss that reaches into it silences the rule. So does an earlier gap for `sinceCause`: a missing head
 * only leaves the model ignorant of what came before, but a gap leaves it believing what is no longer so.
 *
 * A window is no such loss. Its kept calls hold what findings about lifetimes and contexts rest on, and say nothing of
 * order or of time.
 */
import { hasFailed, isKept } from '../trace/call.js';
import { isAnywhere } from '../trace/losses.js';
import type { Loss, ProcessTrace, Window } from '../trace/process.js';
import { spansLeftOut } from '../trace/window.js';
import type { Draft, Rule } from './rules/rule.js';

export function isIntact(losses: readonly Loss[], from: number, to = Number.POSITIVE_INFINITY): boolean {
  return losses.every((loss) => loss.from > to || loss.to < from || (loss.kind === 'head' && loss.to === from));
}

/** What is missing besides what a window leaves out. */
export function lossesBesideWindow({ losses }: ProcessTrace): Loss[] {
  return losses.filter(({ isWindow }) => !isWindow);
}

export function isCovered(process: ProcessTrace, rule: Rule, draft: Draft): boolean {
  const { window, losses } = process;
  if (window && !standsInWindow(window, rule, draft)) return false;
  return losses.length === 0 || standsDespite(lossesBesideWindow(process), rule, draft);
}

function causeOf({ call, related }: Draft): number {
  const link = related?.find(Boolean);
  return link && !link.process ? Math.min(link.call.start, call.start) : call.start;
}

function standsInWindow(window: Window, { needs, needsOnlyKept }: Rule, draft: Draft): boolean {
  if (needs === 'sinceCause' || draft.stalledNs !== undefined)
    return !isKept(draft.call) && isIntact(spansLeftOut(window), causeOf(draft), draft.call.start);
  if (needs !== undefined) return needs === 'untilEnd' || needsOnlyKept === true;
  // What a kept call was given need not have been kept too, so the model may see fault where there was none.
  return !isKept(draft.call) || hasFailed(draft.call);
}

function standsDespite(losses: readonly Loss[], { needs }: Rule, draft: Draft): boolean {
  const { call } = draft;
  const cause = causeOf(draft);
  const pastHead = losses.filter(({ kind }) => kind !== 'head');
  switch (needs) {
    case undefined:
      return isIntact(
        pastHead.filter((loss) => !isAnywhere(loss)),
        cause,
        call.start,
      );
    case 'sinceCause':
      return isIntact(losses, cause, call.start) && isIntact(pastHead, 0, call.start);
    case 'sinceStart':
      return isIntact(losses, 0, call.start);
    case 'untilEnd':
      return isIntact(losses, call.start);
    case 'wholeRun':
      return losses.length === 0;
  }
}

/**
 * An entry point that is newer than the call table may be the very wait or release that a rule misses. A call that
 * failed or never returned is trouble all the same.
 */
export function withUnknownCalls(unknown: readonly string[], { needs }: Rule, draft: Draft): Draft {
  if (unknown.length === 0 || !needs || draft.call.result !== 0) return draft;
  const doubt = `The program calls ${unknown[0]}, which this cutrace does not know, and that may account for it.`;
  return { ...draft, severity: 'note', hint: `${doubt} ${draft.hint}` };
}
