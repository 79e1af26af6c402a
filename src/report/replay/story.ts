/** One object's life: the calls that made and ended it in full, and those between folded by source line. */

import { isHandleType, type Param } from '../../api/types.js';
import { CutraceError } from '../../base/errors.js';
import { counted, formatCount } from '../../base/units.js';
import { CallDescriber, hex } from '../../replay/describe.js';
import { hasDiverged } from '../../replay/model/prediction.js';
import {
  isAllocation,
  isContext,
  type ModelView,
  type Resource,
  type StateChange,
  type Step,
} from '../../replay/model/view.js';
import { Replay } from '../../replay/replay.js';
import type { Call } from '../../trace/call.js';
import { callHeader, callRow, underCall } from '../call-rows.js';
import { dim, type Text } from '../text.js';
import { changeLines, headingOf, judgementLines, type ReplayScope } from './steps.js';
import { objectName } from './words.js';

interface Subject {
  /** Whether this is a generation of the object. */
  is(resource: Resource): boolean;
  isUsedBy(step: Step, model: ModelView): boolean;
  isConcernedBy(change: StateChange): boolean;
  /** What to say if no call has to do with it. */
  absence(model: ModelView): string;
}

/** Like calls from one line, of which the first is shown. */
interface Run {
  readonly lines: readonly Text[];
  repeats: number;
  last: number;
}

/** Every allocation that has held the address, or every object that has had it for a handle. */
export function pointerStory(scope: ReplayScope, address: number): Iterable<Text> {
  const is = (resource: Resource): boolean =>
    resource.handle === address || (isAllocation(resource) && resource.handle < address && address < resource.end);
  return storyLines(scope, {
    is,
    isUsedBy: ({ call, subject, violations }, { memory, blocks }) => {
      const holderOf = (value: number) => blocks.at(value) ?? memory.at(value);
      const holder = holderOf(address);
      const pointsHere = (value: number) => value === address || (holder !== undefined && holderOf(value) === holder);
      const blames = violations.some((each) =>
        'allocation' in each ? is(each.allocation) : 'tensor' in each && is(each.tensor),
      );
      return blames || (subject !== undefined && is(subject)) || addressesIn(call).some(pointsHere);
    },
    isConcernedBy: (change) => !('resource' in change) || is(change.resource),
    absence: () => `no call has to do with ${hex(address)}`,
  });
}

export function contextStory(scope: ReplayScope, id: number): Iterable<Text> {
  const is = (resource: Resource | undefined): boolean => isContext(resource) && resource.id === id;
  const belongs = (resource: Resource | undefined): boolean => is(resource) || is(resource?.context);
  return storyLines(scope, {
    is,
    isUsedBy: ({ call, context, stream, subject, changes }, { contexts }) =>
      [context, stream, subject].some(belongs) ||
      addressesIn(call).some((handle) => is(contexts.get(handle))) ||
      (changes ?? []).some((change) => change.kind === 'switched' && is(change.context)),
    isConcernedBy: (change) => !('resource' in change) || belongs(change.resource),
    absence: ({ contexts }) => `there is no context ${id}: the process has ${counted(contexts.all.length, 'context')}`,
  });
}

function addressesIn({ fn, args, items }: Call): number[] {
  const isAddress = (param: Param | undefined) => param && (param.type === 'pointer' || isHandleType(param.type));
  return [
    ...args.filter((_, slot) => isAddress(fn.params[slot])),
    ...items.filter((_, slot) => isAddress(fn.items[slot % fn.items.length])),
  ];
}

function* storyLines({ trace, process, sources }: ReplayScope, subject: Subject): Generator<Text> {
  const ready: Text[] = [];
  const runs = new Map<string, Run>();
  const alive = new Set<Resource>();
  const closeRuns = (): void => {
    for (const { lines, repeats, last } of runs.values()) {
      ready.push(...lines);
      if (repeats > 0) ready.push([underCall, dim(`and ${formatCount(repeats)} more like it, up to call ${last}`)]);
    }
    runs.clear();
  };
  const linesOf = (step: Step): Text[] => [
    // The runtime call around this one is not shown, so the row must name it.
    callRow({ ...describer.describe(step.call), parent: undefined }, sources),
    ...(step.violations.length > 0 || hasDiverged(step) ? judgementLines(step) : []),
    ...changeLines((step.changes ?? []).filter(subject.isConcernedBy)),
  ];
  const tell = (step: Step): void => {
    const { call, changes = [] } = step;
    const generations = changes.flatMap((change) =>
      'resource' in change && subject.is(change.resource) ? [change.resource] : [],
    );
    if (generations.length > 0) {
      closeRuns();
      ready.push(...linesOf(step));
      for (const generation of generations) generation.ending ? alive.delete(generation) : alive.add(generation);
    } else if (!call.fn.domain.forwards && subject.isUsedBy(step, replay.model)) {
      const key = `${call.thread.id} ${call.fn.id} ${call.site} ${call.result} ${step.violations.length}`;
      const run = runs.get(key) ?? { lines: linesOf(step), repeats: -1, last: 0 };
      runs.set(key, Object.assign(run, { repeats: run.repeats + 1, last: call.index }));
    }
  };
  const replay = new Replay(process, { trace, journal: true, observer: { returned: tell } });
  const describer = new CallDescriber(process, replay.model.contexts);

  let heading: Text[] = [headingOf(process), callHeader];
  for (let more = true; more; ) {
    more = replay.next() !== undefined;
    if (!more) {
      for (const step of replay.inFlight) tell(step);
      closeRuns();
    }
    if (ready.length === 0) continue;
    yield* [...heading, ...ready.splice(0)];
    heading = [];
  }
  if (heading.length > 0) throw new CutraceError(subject.absence(replay.model));
  for (const resource of alive) yield `At the end of the trace, ${objectName(resource)} is still live.`;
}
