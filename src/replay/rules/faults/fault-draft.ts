/** The words of a finding about a fault on the device. */
import { allEqual } from '../../../base/collections.js';
import type { Call } from '../../../trace/call.js';
import { type DeviceAssertion, deviceAssertion } from '../../../trace/properties.js';
import { sourceState } from '../../../trace/sources.js';
import { ASSERT } from '../../model/codes.js';
import type { Checker, Draft, Link } from '../rule.js';
import { capitalised, link, ofDevice } from '../words.js';
import { byPlace, type Candidate, candidateName, isInGraph, located, origin, type Place } from './candidates.js';
import { type Symptoms, Weight } from './clue.js';
import { whyNoDump } from './dump-words.js';
import { rank, type Suspect } from './evidence.js';
import { watchProgress } from './progress.js';
import { writtenLaunchSite } from './written-launch.js';

export interface Fault extends Symptoms {
  /** The finding's own call. */
  readonly call: Call;
  /** What shows that there was a fault, without a full stop: "cudaFree reports cudaErrorAssert". */
  readonly opening?: string;
  /** A sentence that ends the message. */
  readonly closing?: string;
  /** All that may have caused it, in order of submission. */
  readonly candidates: readonly Candidate[];
  /** The ordinal of the device on which it showed. */
  readonly device: number | undefined;
  /** Sentences that follow the message's first, and those that end the hint. */
  readonly details?: string;
  readonly advice: string;
  /** It was recorded with a GPU dump already. */
  readonly isDumped?: boolean;
}

const OLDER = 'That holds unless a kernel had been running on another stream since before the window.';

function verdict(checker: Checker, places: readonly Place<Suspect>[], count: number, isPartial: boolean): string {
  const [first, second] = places;
  if (isPartial)
    return `a launch from before the window${first ? `, or ${count > 1 ? `one of ${count}` : 'one'} in it,` : ''} faulted`;
  if (!first) return 'earlier work faulted on the device';
  const name = located(checker, first[0]);
  if (!second) return `${name} faulted${count > 1 ? `, in one of its ${count} launches` : ''}`;
  return `one of ${count} launches faulted${first[0].weight > second[0].weight ? `, most likely ${name}` : ''}`;
}

/** A dump gives the block and the thread itself. */
function quote(assertion: DeviceAssertion | undefined, { isDumped }: Fault): string | undefined {
  if (!assertion) return undefined;
  const { condition, place, block, thread } = assertion;
  return `Assertion \`${condition}\` failed at ${place}${isDumped ? '' : `, in block (${block}), thread (${thread})`}.`;
}

function howToNarrow({ process }: Checker, suspects: readonly Suspect[]): string {
  if (suspects.length < 2) return '';
  // Launches in a graph do not block one by one.
  const blocking = suspects.some(isInGraph) ? '' : ' or CUDA_LAUNCH_BLOCKING=1';
  const marks = sourceState(process, 'marks') === 'off' ? ' Marks, which this trace lacks, narrow it to a few.' : '';
  const noDump = process.gpuDump ? `${whyNoDump(process)} ` : '';
  return `${noDump}Record again with --gpu-dump${blocking} to single out the launch.${marks}`;
}

/**
 * Whether an earlier finding about the launch explains the fault. One that the run has already survived, such as a race
 * in every step, may have nothing to do with it, and must not hide which kernel faulted.
 */
function isAccountedFor(checker: Checker, { work, weight }: Suspect, candidates: readonly Candidate[]): boolean {
  const first = checker.firstBlamed(work);
  if (!first) return false;
  const isNew = first.end >= work.call.start || candidates.some((other) => other.work.call === first);
  return isNew || weight >= Weight.badPointer;
}

export function faultDraft(checker: Checker, fault: Fault): Draft {
  const { call, candidates, opening, details, advice } = fault;
  const assertion = fault.result === ASSERT ? deviceAssertion(checker.process) : undefined;
  const suspects = rank(checker, { ...fault, said: [...fault.said, assertion?.function ?? ''] }, candidates);
  const isPartial = !fault.isDumped && checker.shared(watchProgress).isPartial;
  // An assertion's text says which kernel it was.
  const mayBeOlder = !fault.isDumped && !isPartial && !assertion && checker.shared(watchProgress).hasOlderStream;
  const places = byPlace(suspects);
  const spansDevices = suspects.some(({ work }) => work.stream.context.device?.ordinal !== fault.device);
  // What is true of all of them tells none apart.
  const isTelling = suspects.length > 1 && !allEqual(suspects.map(({ weight }) => weight));
  const links = places.map((place): Link => {
    const [suspect] = place;
    const reasons = suspect.evidence.filter(({ links }) => isTelling || links).map(({ reason }) => `; ${reason}`);
    const name = candidateName(suspect) + (spansDevices ? ofDevice(suspect.work.stream) : '');
    const label = `${name} ${origin(place)}${reasons.join('')}`;
    return { role: suspects.length === 1 && !isPartial ? 'faulted' : 'candidate', label, call: suspect.call };
  });
  const [likeliest] = suspects;
  const evidence = likeliest?.evidence ?? [];
  const graph = likeliest && isInGraph(likeliest) ? likeliest.work.call : undefined;
  const blame = verdict(checker, places, suspects.length, isPartial);
  const sentences = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(' ');
  return {
    call,
    message: sentences(
      opening ? `${opening}: ${blame}.` : `${capitalised(blame)}.`,
      details,
      mayBeOlder ? OLDER : undefined,
      quote(assertion, fault),
      fault.closing,
    ),
    hint: sentences(...evidence.map(({ hint }) => hint), fault.isDumped ? '' : howToNarrow(checker, suspects), advice),
    candidates: links,
    candidateCount: suspects.length,
    related: [...evidence.flatMap(({ links }) => links ?? []), link('earlier', 'the graph was launched here', graph)],
    sites: writtenLaunchSite(checker, likeliest?.call),
    about: suspects.filter((suspect) => isAccountedFor(checker, suspect, candidates)).map(({ work }) => work),
  };
}
