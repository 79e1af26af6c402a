/** Faults that lose a context without being a kernel's doing. */
import { counted } from '../../../base/units.js';
import type { Call } from '../../../trace/call.js';
import type { Draft } from '../rule.js';
import { byPlace, type Candidate, candidateName, origin } from './candidates.js';

const KERNEL_LOG = "Look for an Xid in this host's kernel log (dmesg)";

/** By CUresult. */
const causes = new Map<number, readonly [cause: string, hint: string]>([
  [214, ["the GPU's memory had an error that ECC could not correct", `${KERNEL_LOG}, and run on another GPU.`]],
  [226, ["the hardware failed, or a kernel made a bad access to a peer's memory", `${KERNEL_LOG}, and at the peers.`]],
  [810, ['the MPS server ended this client', "Look in the MPS server's log for who asked for that."]],
  [911, ['a device outside the GPU, for whose signal it was waiting, failed', "Look in that device's log."]],
]);

/** Undefined for a result that a kernel causes. */
export function outsideFault(
  call: Call,
  opening: string,
  result: number,
  candidates: readonly Candidate[],
): Draft | undefined {
  const [cause, hint] = causes.get(result) ?? [];
  if (!cause || !hint) return undefined;
  const running =
    candidates.length > 0 ? ` ${counted(candidates.length, 'launch', 'launches')} may have been running.` : '';
  return {
    call,
    message: `${opening}: ${cause}.${running}`,
    hint,
    candidateCount: candidates.length,
    candidates: byPlace(candidates).map((place) => ({
      role: 'candidate',
      label: `${candidateName(place[0])} ${origin(place)}`,
      call: place[0].call,
    })),
  };
}
