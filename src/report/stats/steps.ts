import type { NonNegative, UInt } from '../../base/numbers.js';
import type { CallDescriber } from '../../replay/describe.js';
import type { JobSteps } from '../../replay/steps/types.js';
import type { Frame } from '../../symbols/frame.js';
import { outermost } from '../../trace/call.js';

/** The turns of a process's main loop. A step lasts until the next begins. */
export interface StepStats {
  /** With those of the warm-up. */
  readonly count: UInt;
  readonly warmUpCount: UInt;
  /** When the first step after the warm-up began. */
  readonly steadyFromMs: NonNegative;
  /** Of the steps after the warm-up, but for the last, whose end is not known. */
  readonly meanMs: NonNegative;
  readonly shortestMs: NonNegative;
  readonly longestMs: NonNegative;
  /** The NVTX range that begins each step, with `#` for a number; null if they come from the period of the calls. */
  readonly range: string | null;
  /** Otherwise, the call that is taken to begin each. */
  readonly call: { readonly function: string; readonly location: Frame | null } | null;
}

export function stepStatsOf(steps: JobSteps, describer: CallDescriber): StepStats {
  const { marker, count, warmUpCount } = steps;
  const call = marker.kind === 'call' ? outermost(marker.call) : undefined;
  return {
    count,
    warmUpCount,
    steadyFromMs: steps.steadyFrom / 1e6,
    meanMs: steps.meanNs / 1e6,
    shortestMs: steps.shortestNs / 1e6,
    longestMs: steps.longestNs / 1e6,
    range: marker.kind === 'range' ? marker.name : null,
    call: call ? { function: describer.nameOf(call), location: describer.stacks.location(call.site) } : null,
  };
}
