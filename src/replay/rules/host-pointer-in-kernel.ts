import { obtain } from '../../base/collections.js';
import { shortenKernel } from '../../symbols/kernel-names.js';
import type { Call } from '../../trace/call.js';
import { hex } from '../describe.js';
import { ILLEGAL_ADDRESS } from '../model/codes.js';
import { hasKernelPointers } from '../model/kernel-pointers.js';
import type { Step, Work } from '../model/view.js';
import { byPlace, type Candidate, kernelsOf } from './faults/candidates.js';
import { isUsersKernel } from './faults/evidence.js';
import {
  cure,
  type HostPointer,
  hasHostPointers,
  hostPointersOf,
  lacksPageableAccess,
  mayBeData,
  pointerWords,
} from './faults/host-pointers.js';
import { frameworkOf } from './libraries.js';
import type { Checker, Draft, Rule } from './rule.js';
import { timingOf } from './stalls/timing-source.js';
import { link, resultWords } from './words.js';

/** The calls from one site that give one kernel a host pointer. */
interface Place {
  readonly call: Call;
  /** Undefined if none of their pointers counts. */
  readonly pointer: HostPointer | undefined;
  /** That of the first; undefined for a graph's node. */
  readonly work: Work | undefined;
  count: number;
  hasFaulted: boolean;
}

function keyOf({ site, kernel }: Call): string {
  return `${site} ${kernel?.id}`;
}

/** A vendor's kernels are given host pointers that they never use. */
function telling(checker: Checker, call: Call): HostPointer | undefined {
  if (!isUsersKernel(checker, call)) return undefined;
  return hostPointersOf(call).find((one) => one.isDirect || (mayBeData(one) && !one.isBesideCuda));
}

function draftOf(checker: Checker, { call, count }: Place, pointer: HostPointer, upshot: string): Draft {
  const name = shortenKernel(call.kernel?.name ?? '');
  const hints = {
    PyTorch: 'A tensor that it was given is on the CPU. Move it to the device first, with .to(device).',
    CuPy: 'An array that it was given is on the host. Move it to the device first, with cupy.asarray.',
    other: cure(call, pointer),
  };
  return {
    call,
    count,
    message: `Kernel ${name} is given memory that the device cannot reach: ${pointerWords(pointer)}, at ${hex(pointer.address)}${upshot}.`,
    hint: hints[frameworkOf(checker, call) ?? 'other'],
  };
}

export const hostPointerInKernel: Rule = {
  id: 'host-pointer-in-kernel',
  severity: 'error',
  summary: 'A kernel is given a pointer to host memory that the device cannot reach',
  watch(checker) {
    const timing = timingOf(checker);
    const places = new Map<string, Place>();

    function placeOf({ call }: Candidate): Place | undefined {
      return hasHostPointers(call) ? places.get(keyOf(call)) : undefined;
    }

    /** A graph's node may be made before its memory is registered. */
    function pointerOf({ pointer, work }: Place): HostPointer | undefined {
      return pointer && (work || !checker.model.memory.at(pointer.address)) ? pointer : undefined;
    }

    /** One that has run to its end with such a pointer does not use it. */
    function isCulprit(candidate: Candidate, running: readonly Work[], isAlone: boolean): boolean {
      const place = placeOf(candidate);
      const pointer = place && pointerOf(place);
      if (!pointer || (place.work && !running.includes(place.work))) return false;
      return (pointer.isDirect && !pointer.isOpaque) || (isAlone && !checker.isBlamed(candidate.work));
    }

    function judge({ call }: Step): void {
      const { fault } = checker.model;
      if (places.size === 0 || fault?.result !== ILLEGAL_ADDRESS || checker.isBlamed(fault)) return;
      const running = timing.unfinished().filter((work) => work.call.start < call.end);
      const candidates = kernelsOf(checker, running);
      const isAlone = byPlace(candidates).length === 1;
      const culprit = candidates.find((candidate) => isCulprit(candidate, running, isAlone));
      const place = culprit && placeOf(culprit);
      if (!place?.pointer) return;
      place.hasFaulted = true;
      const graph = culprit?.work.kind === 'graph' ? culprit.work.call : undefined;
      checker.report({
        ...draftOf(checker, place, place.pointer, `; it faults with ${resultWords(call)}`),
        related: [link('earlier', 'the graph was launched here', graph)],
        about: [fault],
        formerRule: 'context-poisoned',
      });
      checker.fold(fault, call);
    }

    return {
      functions: hasKernelPointers,
      returned({ call, work, failed, stream, context }) {
        if (failed || !hasHostPointers(call)) return;
        obtain(places, keyOf(call), () => {
          const isOutOfReach = lacksPageableAccess(checker, (stream?.context ?? context)?.device?.ordinal);
          return {
            call,
            work,
            pointer: isOutOfReach ? telling(checker, call) : undefined,
            count: 0,
            hasFaulted: false,
          };
        }).count++;
      },
      violated(step) {
        if (step.failed) judge(step);
      },
      failed: judge,
      finished() {
        for (const place of places.values()) {
          const pointer = pointerOf(place);
          if (pointer?.isDirect && !place.hasFaulted)
            checker.report({
              ...draftOf(checker, place, pointer, ''),
              severity: pointer.isOpaque ? 'note' : 'warning',
            });
        }
      },
    };
  },
};
