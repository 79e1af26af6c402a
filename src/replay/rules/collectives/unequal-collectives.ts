/** The first collective of a communicator on which its ranks disagree. */
import { groupBy } from '../../../base/collections.js';
import { counted } from '../../../base/units.js';
import { lineKeyOf } from '../../describe.js';
import type { CallReport } from '../../report-types.js';
import { type Interval, keyOf } from './checkpoints.js';
import { firstDifference, hasSkipped, knownRuns, originOf, type Side, shapeOf, steadiestSide } from './compare.js';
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
  severityOf,
  wasCutShort,
} from './mismatch.js';

type Camp = [Side, ...Side[]];

/** How many camps are shown beside the odd one. */
const OTHER_CAMPS = 2;

const hints = {
  skipped:
    'Every rank must make the same collectives in the same order. Find the condition under which this rank went past that one, and make it the same on all ranks.',
  arguments:
    'NCCL does not compare arguments: the job hangs, or goes on with wrong data. Give every rank the same count, type, operator and root; pad data whose size differs.',
  fewer:
    'Every rank must make the same number of collectives. Look for a loop whose length depends on the data of one rank, or a collective under a condition.',
  path: 'Every rank must make the same collectives in the same order. Find where the paths of these ranks part.',
};

function most(sides: readonly Side[], measure: (side: Side) => number): Side {
  return sides.reduce((best, side) => (measure(side) > measure(best) ? side : best));
}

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
  return groupBy(sides.filter(stance), stance).sort((a, b) => b.length - a.length);
}

function whatItDoes(camp: Camp, call: CallReport, sequence: number, other: Side): string {
  const [side] = camp;
  const [shape, otherShape] = [shapeOf(side, sequence), shapeOf(other, sequence)];
  if (!shape) return `${ranksName(camp)} ${endingVerb(side)} after ${counted(side.channel.issued, 'collective')}`;
  const own = otherShape?.kind === shape.kind ? ownArguments(shape, otherShape) : '';
  return `${ranksThat(camp, 'calls', 'call')} ${call.function}${own && ` with ${own}`}`;
}

function describe(sides: readonly Side[], shown: number): (Mismatch & { readonly sequence: number }) | undefined {
  const camps = campsAt(sides, shown);
  const [largest, second] = camps;
  if (!largest || !second) return undefined;
  const sequence = originOf(second[0], largest[0], shown);
  const tied = camps.filter(({ length }) => length === largest.length).slice(0, 1 + OTHER_CAMPS);
  const steady =
    tied.length > 1
      ? steadiestSide(
          tied.map(([side]) => side),
          sequence,
        )
      : largest[0];
  const usual = camps.find(([side]) => side === steady) ?? largest;
  const [odd = second, ...rest] = camps.filter((camp) => camp !== usual);
  const [call, usualCall] = [callAt(odd[0], sequence), callAt(usual[0], sequence)];
  if (!call || !usualCall) return undefined;

  const [shape, usualShape] = [shapeOf(odd[0], sequence), shapeOf(usual[0], sequence)];
  const isSameLine = lineKeyOf(call.location) === lineKeyOf(usualCall.location);
  const skipped = hasSkipped(odd[0], usual[0], sequence);
  const place = `collective ${sequence} of ${communicatorName(sides)}`;
  const [own, theirs] = [whatItDoes(odd, call, sequence, usual[0]), whatItDoes(usual, usualCall, sequence, odd[0])];
  const message = skipped
    ? `${ranksThat(odd, 'skips', 'skip')} the ${usualCall.function} that is ${place} on ${ranksName(usual)}, so that a later ${call.function} takes its place.`
    : `At ${place}, ${own}, but ${theirs}${shape && usualShape && !isSameLine ? ' from another line' : ''}.`;
  const isFirstKnown =
    sequence > 1 && [odd, usual].some(([side]) => shapeOf(side, sequence) && !shapeOf(side, sequence - 1));
  const cure = skipped
    ? hints.skipped
    : !shape || !usualShape
      ? hints.fewer
      : isSameLine
        ? hints.arguments
        : hints.path;
  return {
    members: sides,
    sequence,
    culprits: steady ? [odd, ...rest].flat() : [],
    severity: shape && usualShape ? severityOf(shape, usualShape) : 'error',
    message,
    hint: `${isFirstKnown ? 'The traces hold no earlier collective of both, so the ranks may have parted before it. ' : ''}${cure}`,
    call,
    related: [
      ...[usual, ...rest].slice(0, OTHER_CAMPS).flatMap((camp) => {
        const other = callAt(camp[0], sequence);
        return other
          ? [
              {
                role: 'conflicts-with',
                label: `${whatItDoes(camp, other, sequence, odd[0])} here`,
                call: other,
              } as const,
            ]
          : [];
      }),
      ...creationOf(odd[0]),
    ],
    epochMs: epochMsOf(odd[0], call),
  };
}

/** Each rank is compared with the one whose trace holds the most, and with the one that got furthest. */
export function unequalCollectives(members: readonly Member[]): (Mismatch & { readonly sequence: number }) | undefined {
  const sides = members.map((member) => ({ ...member, channel: member.communicator.collectives }));
  const references = new Set([
    most(sides, (side) => knownRuns(side).reduce((sum, { from, to }) => sum + to - from + 1, 0)),
    most(sides, ({ channel }) => channel.issued),
  ]);
  const differences = [...references].flatMap((reference) =>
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
  const unlike = differences.flatMap((each) =>
    each.reference === reference && startOf(each.at) <= at.to ? each.side : [],
  ) as Camp;
  const differing = new Set(unlike);
  const alike = sides.filter((side) => !differing.has(side)) as Camp;
  const [odd, other] = unlike.length > alike.length ? [alike, first.side] : [unlike, reference];
  const mismatch = mismatchWithin(at, 'collectives', odd, other, sides, unlike.length === alike.length ? [] : odd);
  return mismatch && { ...mismatch, sequence: at.from };
}
