/** The first collective of a communicator on which its ranks disagree. */
import { groupBy } from '../../../base/collections.js';
import { counted } from '../../../base/units.js';
import { lineKeyOf } from '../../describe.js';
import type { CallReport, Related } from '../../report-types.js';
import { type Interval, keyOf } from './checkpoints.js';
import {
  areSwapped,
  belongsElsewhere,
  firstDifference,
  hasSkipped,
  originOf,
  referencesAmong,
  type Side,
  shapeOf,
  steadiestSide,
} from './compare.js';
import type { Member } from './members.js';
import {
  callAt,
  communicatorName,
  creationOf,
  endingVerb,
  epochMsOf,
  hasFinished,
  type Mismatch,
  mismatchWithin,
  ownArguments,
  ranksName,
  ranksThat,
  relation,
  severityOf,
  wasCutShort,
} from './mismatch.js';

type Camp = [Side, ...Side[]];

/** How many camps are shown beside the odd one. */
const OTHER_CAMPS = 2;

const SAME_ORDER = 'Every rank must make the same collectives in the same order.';

/** For each way in which ranks part. */
const hints = {
  fewer:
    'Every rank must make the same number of collectives. Look for a loop whose length depends on the data of one rank, a collective under a condition, or a signal handler that lets one rank stop alone.',
  elsewhere: 'Give this call the same communicator, or process group, on every rank.',
  swapped: `${SAME_ORDER} Look for a branch on the rank, or a loop over an unordered set.`,
  skipped: `${SAME_ORDER} Find the condition under which this rank went past that one, and make it the same on all ranks.`,
  extra: `${SAME_ORDER} Take this one out of its condition, such as one that lets a single rank log or save.`,
  arguments:
    'NCCL does not compare arguments: the job hangs, or goes on with wrong data. Give every rank the same count, type, operator and root; pad data whose size differs.',
  path: `${SAME_ORDER} Find where the paths of these ranks part.`,
};

type Parting = keyof typeof hints;

function startOf(difference: number | Interval): number {
  return typeof difference === 'number' ? difference : difference.from;
}

/** The first collective that some rank has, and that another has finished without. */
function firstOmission(sides: readonly Side[]): number {
  const sequence = sides.reduce(
    (least, side) => (hasFinished(side) ? Math.min(least, side.channel.issued + 1) : least),
    Infinity,
  );
  return sides.some((side) => side.channel.issued >= sequence && !wasCutShort(side, sequence)) ? sequence : Infinity;
}

/** The ranks by what they do at this place, the most first. One that is merely behind is in none. */
function campsAt(sides: readonly Side[], sequence: number): Camp[] {
  const stance = (side: Side): string | undefined => {
    const shape = shapeOf(side, sequence);
    if (shape) return keyOf(shape);
    if (side.channel.issued >= sequence) return undefined;
    return hasFinished(side) ? 'finished' : undefined;
  };
  const camps = groupBy(sides.filter(stance), stance);
  // Where a digest holds only a hash, that can still show whose part its rank takes.
  for (const side of sides.filter(({ channel }) => channel.isAbridged && channel.issued >= sequence)) {
    if (stance(side)) continue;
    const [own, another] = camps.filter(
      ([lead]) => shapeOf(lead, sequence) && startOf(firstDifference(side, lead) ?? Infinity) > sequence,
    );
    if (!another) own?.push(side);
  }
  return camps.sort((a, b) => b.length - a.length);
}

function whatItDoes(camp: Camp, call: CallReport, sequence: number, other: Side): string {
  const [side] = camp;
  const [shape, otherShape] = [shapeOf(side, sequence), shapeOf(other, sequence)];
  if (!shape) return `${ranksName(camp)} ${endingVerb(side)} after ${counted(side.channel.issued, 'collective')}`;
  const own = otherShape?.kind === shape.kind ? ownArguments(shape, otherShape) : '';
  return `${ranksThat(camp, 'calls', 'call')} ${call.function}${own && ` with ${own}`}`;
}

function partingOf(odd: Side, usual: Side, sequence: number, isSameLine: boolean): Parting {
  if (!shapeOf(odd, sequence) || !shapeOf(usual, sequence)) return 'fewer';
  if (belongsElsewhere(odd, usual, sequence)) return 'elsewhere';
  if (areSwapped(odd, usual, sequence)) return 'swapped';
  if (hasSkipped(odd, usual, sequence)) return 'skipped';
  if (hasSkipped(usual, odd, sequence)) return 'extra';
  return isSameLine ? 'arguments' : 'path';
}

/** The camp that is the largest whatever the absent ranks did, or else the one that goes on as in its earlier steps. */
function usualCamp(camps: readonly Camp[], absent: number, sequence: number): Camp | undefined {
  const tied = camps.filter(({ length }) => length + absent >= (camps[0]?.length ?? 0)).slice(0, 1 + OTHER_CAMPS);
  if (tied.length === 1) return tied[0];
  const steady = steadiestSide(
    tied.map(([side]) => side),
    sequence,
  );
  return tied.find(([side]) => side === steady);
}

function describe(sides: readonly Side[], shown: number): (Mismatch & { readonly sequence: number }) | undefined {
  const camps = campsAt(sides, shown);
  const [largest, second] = camps;
  if (!largest || !second) return undefined;
  const sequence = originOf(second[0], largest[0], shown);
  const steady = usualCamp(camps, Math.max(0, largest[0].communicator.size - sides.length), sequence);
  const usual = steady ?? largest;
  const [odd = second, ...rest] = camps.filter((camp) => camp !== usual);
  const [call, usualCall] = [callAt(odd[0], sequence), callAt(usual[0], sequence)];
  if (!call || !usualCall) return undefined;

  const parting = partingOf(odd[0], usual[0], sequence, lineKeyOf(call.location) === lineKeyOf(usualCall.location));
  const place = `collective ${sequence} of ${communicatorName(sides)}`;
  const [own, theirs] = [whatItDoes(odd, call, sequence, usual[0]), whatItDoes(usual, usualCall, sequence, odd[0])];
  const contrast = `At ${place}, ${own}, but ${theirs}`;
  const messages: Record<Parting, string> = {
    fewer: `${contrast}.`,
    arguments: `${contrast}.`,
    path: `${contrast} from another line.`,
    elsewhere: `${ranksThat(odd, 'makes', 'make')} this ${call.function} ${place}, but on ${ranksName(usual)} its line uses another communicator.`,
    swapped: `${contrast}: they make the same two in opposite orders.`,
    skipped: `${ranksThat(odd, 'skips', 'skip')} the ${usualCall.function} that is ${place} on ${ranksName(usual)}, so that a later ${call.function} takes its place.`,
    extra: `${ranksThat(odd, 'makes', 'make')} an extra ${call.function} as ${place}, where ${theirs}.`,
  };
  const [shape, usualShape] = [shapeOf(odd[0], sequence), shapeOf(usual[0], sequence)];
  const isFirstKnown =
    sequence > 1 && [odd, usual].some(([side]) => shapeOf(side, sequence) && !shapeOf(side, sequence - 1));
  const conflictOf = (camp: Camp): Related[] => {
    const other = callAt(camp[0], sequence);
    return other ? relation('conflicts-with', `${whatItDoes(camp, other, sequence, odd[0])} here`, other) : [];
  };
  return {
    members: sides,
    sequence,
    culprits: steady ? [odd, ...rest].flat() : [],
    severity: shape && usualShape ? severityOf(shape, usualShape) : 'error',
    message: messages[parting],
    hint: `${isFirstKnown ? 'The traces hold no earlier collective of both, so the ranks may have parted before it. ' : ''}${hints[parting]}`,
    call,
    related: [...[usual, ...rest].slice(0, OTHER_CAMPS).flatMap(conflictOf), ...creationOf(odd[0])],
    epochMs: epochMsOf(odd[0], call),
  };
}

export function unequalCollectives(members: readonly Member[]): (Mismatch & { readonly sequence: number }) | undefined {
  const sides = members.map((member) => ({ ...member, channel: member.communicator.collectives }));
  const differences = referencesAmong(sides).flatMap((reference) =>
    sides.flatMap((side) => {
      const at = side === reference ? undefined : firstDifference(side, reference);
      return at === undefined ? [] : { side, reference, at };
    }),
  );
  const [first] = differences.sort((a, b) => startOf(a.at) - startOf(b.at));
  const omission = firstOmission(sides);
  if (!first || omission < startOf(first.at)) return omission < Infinity ? describe(sides, omission) : undefined;
  if (typeof first.at === 'number') return describe(sides, first.at);

  const { reference, at } = first;
  // The traces that an earlier check asked for.
  const exact = differences.find((each) => typeof each.at === 'number' && each.at <= at.to);
  if (exact) return describe(sides, startOf(exact.at));
  const unlike = differences.flatMap((each) =>
    each.reference === reference && startOf(each.at) <= at.to ? each.side : [],
  ) as Camp;
  const differing = new Set(unlike);
  const alike = sides.filter((side) => !differing.has(side)) as Camp;
  const [odd, other] = unlike.length > alike.length ? [alike, first.side] : [unlike, reference];
  const mismatch = mismatchWithin(at, 'collectives', odd, other, sides, unlike.length === alike.length ? [] : odd);
  return mismatch && { ...mismatch, sequence: at.from };
}
