/** A synchronise that a library makes inside a function whose name does not say so. */
import { lineKeyOf } from '../../describe.js';
import type { Work } from '../../model/view.js';
import { isInLibrary, libraryEntry } from '../libraries.js';
import type { Checker } from '../rule.js';
import type { Stall } from './stall.js';
import { type StallExplanation, workLinks, worksName } from './stall-rule.js';

/** Other libraries' functions are in no table, so their names are all that tells their purpose. */
const MEANT_TO_WAIT = /(?<!a)sync|wait|finish|barrier|fence|flush|join/i;

export function explainLibraryWait(checker: Checker, { step, works }: Stall): StallExplanation | undefined {
  const { call, stream, subject } = step;
  const entry = subject?.type === 'event' ? undefined : libraryEntry(checker, call);
  if (!entry || MEANT_TO_WAIT.test(entry)) return undefined;
  const { stacks } = checker.describer;
  const line = lineKeyOf(stacks.location(call.site));
  // A function that waits for work of its own can take any time over it.
  const isOwn = (work: Work): boolean => lineKeyOf(stacks.location(work.call.site)) === line;
  const programs = works.filter((work) => !isInLibrary(checker, work.call));
  if (programs.length === 0 || works.some(isOwn)) return undefined;
  return {
    reason: `for ${worksName(checker, works)}, because it synchronises ${stream ? 'its stream' : 'the whole device'} inside`,
    hint: `Call ${entry} when the GPU is idle. If it makes or destroys a handle or a plan, keep one and reuse it.`,
    related: workLinks(checker, works),
  };
}
