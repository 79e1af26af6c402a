/** Where a run is only a window, chooses the steps to compare: as many in each run, and of the same kinds in turn. */
import { groupBy, least } from '../../base/collections.js';
import type { ProcessTrace } from '../../trace/process.js';
import { type Both, both, opposite, sides } from '../sides.js';
import { ComparedSteps } from './compared-steps.js';
import { Rhythm, type WholeStep } from './whole-steps.js';

/** With fewer, what varies from step to step cannot be told from what differs between the runs. */
const FEWEST_STEPS = 3;

type StepList = readonly WholeStep[];

export interface LikeSteps {
  /** By run. */
  readonly steps: Both<readonly ComparedSteps[]>;
  /** Why there are none, if so. */
  readonly obstacle?: string;
}

export function likeSteps(runs: Both<readonly ProcessTrace[]>): LikeSteps {
  const none = (obstacle: string) => ({
    steps: both((side) => runs[side].map(() => new ComparedSteps([], 0))),
    obstacle,
  });
  const rhythms = both((side) => runs[side].map((process) => new Rhythm(process)));
  const without = sides.filter((side) => rhythms[side].some(({ markerNames }) => markerNames.length === 0));
  if (without.length > 0)
    return none(`no steps were found in ${without.map((side) => side.toUpperCase()).join(' and ')}`);
  const all = [...rhythms.a, ...rhythms.b];
  const name = all.flatMap(({ markerNames }) => markerNames).find((each) => all.every((rhythm) => rhythm.has(each)));
  if (name === undefined) return none('the steps of A and B have no range or call in common to line them up by');

  const whole = both((side) => rhythms[side].map((rhythm) => rhythm.stepsMarkedBy(name)));
  if ([...whole.a, ...whole.b].some(({ interleaved }) => interleaved))
    return none('several threads run steps side by side');
  const fewest = Math.min(...[...whole.a, ...whole.b].map(({ latest }) => latest.length));
  // A long run may have done other things earlier.
  const lists = paired(both((side) => whole[side].map(({ latest }) => latest.slice(-2 * fewest))));
  const common = [...lists.a, ...lists.b].reduce((wanted, list) => alike(wanted, list));
  if (common.length < FEWEST_STEPS) return none(`A and B have fewer than ${FEWEST_STEPS} whole steps that are alike`);
  return {
    steps: both((side) =>
      lists[side].map((list, run) => new ComparedSteps(alike(common, list), whole[side][run]?.count ?? 0)),
    ),
  };
}

/** A kind of step that only one side has is the change to be found, so it stands against the other's usual kind. */
function paired(lists: Both<readonly StepList[]>): Both<readonly StepList[]> {
  const firsts = both((side) => lists[side][0] ?? []);
  const own = both((side) => commonest(ownSteps(firsts[side], firsts[opposite(side)])));
  if (own.a === undefined && own.b === undefined) return lists;
  return both((side) => {
    const chosen = own[side] ?? commonest(firsts[side]);
    return lists[side].map((list) => list.filter(({ kind }) => kind === chosen).map((step) => ({ ...step, kind: 0 })));
  });
}

/** Those of a kind that the other side lacks, though it is so frequent that the other side would have had several. */
function ownSteps(steps: StepList, others: StepList): WholeStep[] {
  const known = new Set(others.map(({ kind }) => kind));
  const needed = FEWEST_STEPS * Math.max(1, steps.length / others.length);
  return groupBy(steps, ({ kind }) => kind)
    .filter((group) => !known.has(group[0].kind) && group.length >= needed)
    .flat();
}

function commonest(steps: StepList): number | undefined {
  return least(
    groupBy(steps, ({ kind }) => kind),
    ({ length }) => -length,
  )?.[0].kind;
}

/** Steps of `list` with the kinds of as many of `wanted` as it can give in turn, from the end. */
function alike(wanted: StepList, list: StepList): StepList {
  const taken: WholeStep[] = [];
  let before = list.length;
  for (const { kind } of wanted.toReversed()) {
    const at = list.findLastIndex((step, place) => place < before && step.kind === kind);
    if (at < 0) continue;
    taken.push(list[at] as WholeStep);
    before = at;
  }
  return taken.reverse();
}
