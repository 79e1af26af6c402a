/** Each call, with what the model predicted and what changed. */
import { CallDescriber, processRefOf } from '../../replay/describe.js';
import { hasDiverged } from '../../replay/model/prediction.js';
import type { StateChange, Step } from '../../replay/model/view.js';
import { Replay } from '../../replay/replay.js';
import type { ProcessTrace, Trace } from '../../trace/process.js';
import { callHeader, callRow, underCall } from '../call-rows.js';
import { processHeading } from '../processes.js';
import type { IndexRange } from '../show.js';
import type { Sources } from '../sources.js';
import { bold, cyan, dim, red, type Text, yellow } from '../text.js';
import { describeChange, describePrediction, describeViolation } from './words.js';

export interface ReplayScope {
  readonly trace: Trace;
  readonly process: ProcessTrace;
  readonly sources: Sources;
}

/** A context takes all that it owns along when it ends. */
const MAX_CHANGES = 12;

export function headingOf(process: ProcessTrace): Text {
  return processHeading(processRefOf(process), process.info.command);
}

/** A call that another thread's call interrupts is taken up again where it returns. */
export function* stepLines({ trace, process, sources }: ReplayScope, range?: IndexRange): Generator<Text> {
  const { first = 0, last = Number.POSITIVE_INFINITY } = range ?? {};
  const returned: Step[] = [];
  const replay = new Replay(process, { trace, journal: true, observer: { returned: (step) => returned.push(step) } });
  const describer = new CallDescriber(process, replay.model.contexts);
  const changesShown = new WeakMap<Step, number>();
  yield* [headingOf(process), callHeader];
  for (let step = replay.next(); step && step.call.index <= last; ) {
    const following = replay.next();
    if (step.call.index >= first) {
      yield callRow(describer.describe(step.call), sources);
      yield* judgementLines(step);
      yield* changeLines(step.changes ?? []);
      if (!returned.includes(step)) changesShown.set(step, step.changes?.length ?? 0);
    }
    for (const earlier of returned.splice(0)) yield* resumedLines(earlier, changesShown.get(earlier));
    step = following;
  }
}

function resumedLines({ call, changes = [] }: Step, shown: number | undefined): Text[] {
  if (shown === undefined || call.fn.domain.forwards) return [];
  const heading = `${underCall.slice(4)}... call ${call.index}, ${call.fn.name} on thread ${call.thread.id}, returns`;
  return [dim(heading), ...changeLines(changes.slice(shown))];
}

/** The model runs on driver calls, so it has nothing to say of a runtime call. */
export function judgementLines(step: Step): Text[] {
  if (step.call.fn.domain.forwards) return [];
  const prediction = describePrediction(step);
  const reasons = step.violations.map(describeViolation).join('; ');
  const line = reasons ? yellow(`${prediction}: ${reasons}`) : dim(prediction);
  return [[underCall, line, hasDiverged(step) ? bold(red(' (the driver did otherwise)')) : '']];
}

export function changeLines(changes: readonly StateChange[]): Text[] {
  const lines = changes.slice(0, MAX_CHANGES).map(describeChange);
  if (changes.length > MAX_CHANGES) lines.push(`... and ${changes.length - MAX_CHANGES} more changes`);
  return lines.map((line) => [underCall, cyan(line)]);
}
