/** Ranks that share two communicators, and take their collectives in different orders. */
import { groupBy } from '../../../base/collections.js';
import { memoize } from '../../../base/memoize.js';
import { repetitionOf, steadiest } from './compare.js';
import { callOf, entryAt, type Member } from './members.js';
import { epochMsOf, hasSucceeded, isPending, type Mismatch, ranksName, ranksThat, relation } from './mismatch.js';
import { countIn, firstUnequalPlace, runAt, symbolAt } from './runs.js';
import type { CollectiveSummary, Interleaving, Run } from './summary.js';

type Which = 0 | 1;

/** A run of the order of two communicators' collectives, which are numbered together. */
interface Turns extends Run {
  /** How many of those before it were the second communicator's. */
  readonly secondsBefore: number;
}

/** One rank's part in two communicators. */
interface Sharer {
  readonly members: readonly [Member, Member];
  readonly turns: readonly Turns[];
}

function turnsOf(interleavings: readonly Interleaving[], first: number, second: number): Turns[] {
  const turns = interleavings.flatMap(({ before, runs }) => {
    let [firsts, seconds] = [before[first] ?? 0, before[second] ?? 0];
    return runs.flatMap((run) => {
      const [from, secondsBefore, length] = [firsts + seconds + 1, seconds, run.to - run.from + 1];
      firsts += countIn(run, length, first);
      seconds += countIn(run, length, second);
      const pattern = run.pattern.flatMap((symbol) => (symbol === first ? 0 : symbol === second ? 1 : []));
      return firsts + seconds < from ? [] : { from, to: firsts + seconds, pattern, secondsBefore };
    });
  });
  // Where the two are on different GPUs of the process, nothing orders them.
  return turns.every((run, at) => run.from > (turns[at - 1]?.to ?? 0)) ? turns : [];
}

function whichAt({ turns }: Sharer, place: number): Which | undefined {
  const run = runAt(turns, place);
  return run && (symbolAt(run, place) as Which);
}

/** The number that each communicator's next collective has, before this place. */
function nextAt({ turns }: Sharer, place: number): [number, number] {
  const run = runAt(turns, place) as Turns;
  const seconds = run.secondsBefore + countIn(run, place - run.from, 1);
  return [place - seconds, seconds + 1];
}

/** For each two communicators that several processes share, those processes. */
function sharersOf(communicators: readonly (readonly Member[])[]): Sharer[][] {
  const inUse = communicators.filter(
    (members) => members.length > 1 && members.some(({ communicator }) => communicator.collectives.issued > 0),
  );
  const byProcess = groupBy(
    inUse.flat().filter(({ communicator }) => communicator.brokenBy === undefined),
    ({ summary }) => summary,
  );
  const pairs = new Map<string, [Member, Member][]>();
  // A process that drives several GPUs is several ranks, which its thread takes in any order.
  for (const own of byProcess.filter(
    (members) => new Set(members.map((one) => one.communicator.identity)).size === members.length,
  )) {
    for (const [at, first] of own.entries()) {
      for (const second of own.slice(at + 1)) {
        const key = `${first.communicator.identity} ${second.communicator.identity}`;
        if (!pairs.get(key)?.push([first, second])) pairs.set(key, [[first, second]]);
      }
    }
  }
  // Most ranks of a job have the same order, which is then taken apart once.
  const orderNamed = memoize((text: string) => {
    const interleavings: Interleaving[] = JSON.parse(text);
    return memoize((first: number) => memoize((second: number) => turnsOf(interleavings, first, second)));
  });
  const orderOf = memoize(({ interleavings }: CollectiveSummary) => orderNamed(JSON.stringify(interleavings)));
  const placeOf = ({ summary, communicator }: Member): number => summary.communicators.indexOf(communicator);
  return [...pairs.values()]
    .filter(({ length }) => length > 1)
    .map((sharers) =>
      sharers.map((members) => ({
        members,
        turns: orderOf(members[0].summary)(placeOf(members[0]))(placeOf(members[1])),
      })),
    );
}

/** Whether the rank had given up one communicator when it turned to the other, as a job does that outlives a failure. */
function hadAborted(skipped: Member, taken: Member, sequence: number): boolean {
  const { summary, communicator } = skipped;
  const abort = communicator.left?.how === 'aborted' ? summary.calls[communicator.left.call] : undefined;
  return (
    abort !== undefined &&
    abort.startNs < (entryAt(taken.communicator.collectives, sequence)?.startNs ?? abort.startNs + 1)
  );
}

function describe(
  sharers: readonly Sharer[],
  place: number,
  differsBy: (member: Member, sequence: number) => boolean,
): Mismatch | undefined {
  const known = sharers.filter((sharer) => whichAt(sharer, place) !== undefined);
  const [larger, smaller] = groupBy(known, (sharer) => whichAt(sharer, place)).sort((a, b) => b.length - a.length);
  if (!larger || !smaller) return undefined;
  const repetition = ([sharer]: typeof larger): number => repetitionOf((at) => whichAt(sharer, at), place);
  const steady = larger.length > smaller.length ? larger : steadiest([larger, smaller], repetition);
  const [odd, usual] = (steady === smaller ? [larger, smaller] : [smaller, larger]).map((camp) => {
    const [sharer] = camp;
    const which = whichAt(sharer, place) as Which;
    const [member, other] = [sharer.members[which], sharer.members[1 - which] as Member];
    const next = nextAt(sharer, place);
    const [sequence, otherSequence] = [next[which], next[1 - which] as number];
    const { collectives } = other.communicator;
    return {
      member,
      sequence,
      ranks: camp.map(({ members }) => members[which]),
      call: callOf(member.summary, member.communicator.collectives, sequence),
      hadAborted: collectives.issued < otherSequence && hadAborted(other, member, sequence),
      gotThrough:
        collectives.issued >= otherSequence &&
        (hasSucceeded(member) ||
          (!isPending(collectives, otherSequence) && !isPending(member.communicator.collectives, sequence))),
    };
  });
  if (!odd?.call || !usual?.call || [odd, usual].some((one) => one.hadAborted || differsBy(one.member, one.sequence)))
    return undefined;
  const gotThrough = odd.gotThrough && usual.gotThrough;
  const made = ({ member: { summary, communicator }, ranks }: typeof odd) =>
    relation(
      'created',
      `the communicator that ${ranksThat(ranks, 'takes', 'take')} first is made here`,
      summary.calls[communicator.created ?? -1],
    );
  return {
    members: sharers.map(({ members }) => members[0]),
    culprits: steady ? odd.ranks : [],
    severity: gotThrough ? 'warning' : 'error',
    message: `${ranksThat(odd.ranks, 'calls', 'call')} ${odd.call.function} as collective ${odd.sequence} of one communicator, where ${ranksName(usual.ranks)} first ${usual.ranks.length === 1 ? 'calls' : 'call'} ${usual.call.function} as collective ${usual.sequence} of another.`,
    hint: `${gotThrough ? 'This time both finished, but they can deadlock. ' : ''}Ranks that share communicators must issue collectives in one order, across them too. Look for a swapped or skipped call, a call that is given the wrong group, or a loop over an unordered set of groups.`,
    call: odd.call,
    related: [
      { role: 'conflicts-with', label: `${ranksThat(usual.ranks, 'goes', 'go')} here first`, call: usual.call },
      ...made(odd),
      ...made(usual),
    ],
    epochMs: epochMsOf(odd.member, odd.call),
  };
}

/** `differsBy` says whether a communicator's own sequence has a mismatch by this collective, which then says more. */
export function unequalOrders(
  communicators: readonly (readonly Member[])[],
  differsBy: (member: Member, sequence: number) => boolean,
): Mismatch[] {
  return sharersOf(communicators).flatMap((sharers) => {
    const orders = [...new Set(sharers.map(({ turns }) => turns))];
    const most = (measure: (turns: readonly Turns[]) => number) =>
      orders.reduce((a, b) => (measure(b) > measure(a) ? b : a));
    const references = new Set([
      most((turns) => turns.reduce((sum, { from, to }) => sum + to - from + 1, 0)),
      most((turns) => turns.at(-1)?.to ?? 0),
    ]);
    const place = [...references]
      .flatMap((reference) =>
        orders.map((turns) => (turns === reference ? undefined : firstUnequalPlace(turns, reference, Object.is))),
      )
      .reduce((first: number, each) => Math.min(first, each ?? first), Infinity);
    return (place < Infinity && describe(sharers, place, differsBy)) || [];
  });
}
