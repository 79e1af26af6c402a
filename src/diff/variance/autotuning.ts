/**
 * Recognises autotuning: a library times candidate kernels, and goes on with whichever happened to be the fastest, as XLA
 * and cuDNN do. Both the trials and the choice differ between equal runs.
 *
 * A kernel is a candidate if a library launched it between two events and read their elapsed time. But the same calls serve
 * to measure the program's own work, as for a log. So all of these must hold too:
 *
 * - No frame of the user's lies below the point where those two stacks part. Otherwise the user's code chooses, if any does.
 * - The thread launches nothing from outside that point until it has read the time: a choice must be made before the work
 *   that it is for, while a measurement can be read at leisure.
 * - The process timed at least two different pieces of work in that way, since one leaves no choice.
 *
 * Once any run has a candidate, these calls of libraries are affected:
 *
 * 1. Every launch of a candidate.
 * 2. Every call that prepares a kernel or manages memory, anywhere in the process: candidates need their own code, and
 *    workspaces of different sizes.
 * 3. Every call beneath the tuner, which is the library's frame where the two stacks part.
 * 4. Calls that only some kernels need around their launch, from a line that launches a candidate.
 */
import { allEqual, distinct, obtain } from '../../base/collections.js';
import type { AttributedFrame } from '../../symbols/location.js';
import { stacksOf } from '../../symbols/stacks.js';
import type { SiteGroup } from '../match/site-groups.js';
import type { CallSite } from '../survey/call-site.js';
import type { Survey } from '../survey/survey.js';

export class Autotuning {
  private readonly candidates = new Set<string>();
  /** The calls of the tuners themselves, and the others from the lines that launch candidates. */
  private readonly trials = new Set<CallSite>();
  private readonly besideCandidates = new Set<CallSite>();

  constructor(surveys: readonly Survey[]) {
    for (const survey of surveys) this.findTrials(survey);
    for (const { callSites } of surveys) {
      const launches = callSites.filter(({ kernel, caller }) => caller.byLibrary && this.candidates.has(kernel));
      const lines = new Set(launches.map(({ caller }) => caller.location));
      for (const callSite of callSites) if (lines.has(callSite.caller.location)) this.besideCandidates.add(callSite);
    }
  }

  /** Whether the calls of a group depend on how the trials went. */
  affects({ byLibrary, sample, callSites }: SiteGroup): boolean {
    if (!byLibrary || this.candidates.size === 0) return false;
    const { preparesKernel, managesMemory, accompaniesKernel } = sample.fn.traits;
    if (this.candidates.has(sample.kernel) || preparesKernel || managesMemory) return true;
    return callSites
      .flat()
      .some((own) => this.trials.has(own) || (this.besideCandidates.has(own) && accompaniesKernel));
  }

  private findTrials({ process, callSites, timedLaunches }: Survey): void {
    const paths = new Map<number, AttributedFrame[]>();
    const pathOf = ({ first: { site } }: CallSite): AttributedFrame[] =>
      obtain(paths, site, () =>
        stacksOf(process)
          .attributed(site)
          .filter(({ origin }) => origin !== 'system')
          .reverse(),
      );
    const timings = [...timedLaunches.timed].flatMap(([launch, timing]) => {
      const common = commonStart(pathOf(launch), pathOf(timing.reading));
      const inLibrary = [launch, timing.reading].every((each) => !pathOf(each).slice(common.length).some(isUsers));
      // Deep stacks lose their outer frames, so only the innermost shared one is looked for.
      const isParting = (frame: AttributedFrame) => keyOfFrames([frame]) === keyOfFrames(common.slice(-1));
      const readAtOnce = common.length === 0 || timing.meanwhile.every((each) => pathOf(each).some(isParting));
      return inLibrary && readAtOnce ? [{ ...timing, launch, common }] : [];
    });
    if (allEqual(timings.map(({ work }) => work)) && !timings.some(({ varies }) => varies)) return;
    const tuners: string[] = [];
    for (const { launch, common } of timings) {
      this.candidates.add(launch.kernel);
      if (common.length > 0 && !isUsers(common.at(-1))) tuners.push(keyOfFrames(common));
    }
    const starts = distinct(tuners);
    for (const callSite of starts.length > 0 ? callSites : []) {
      const path = keyOfFrames(pathOf(callSite));
      if (starts.some((start) => path.startsWith(start))) this.trials.add(callSite);
    }
  }
}

function isUsers(frame: AttributedFrame | undefined): boolean {
  return frame?.origin === 'user';
}

function keyOfFrames(frames: readonly AttributedFrame[]): string {
  return frames.map(({ module, offset, file, line }) => `${module?.id} ${offset} ${file} ${line}\n`).join('');
}

function commonStart(a: readonly AttributedFrame[], b: readonly AttributedFrame[]): AttributedFrame[] {
  const firstDifferent = a.findIndex((frame, depth) => keyOfFrames([frame]) !== keyOfFrames(b.slice(depth, depth + 1)));
  return a.slice(0, firstDifferent < 0 ? undefined : firstDifferent);
}
