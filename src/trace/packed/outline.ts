/** Reads what a packed file says of a process without its calls, and of the job as a whole. */
import { clampTime, processInfoOf } from '../definitions.js';
import type { Ending, Participant, ProcessInfo } from '../process.js';
import { type Messages, signed, unsigned } from '../schema.js';
import { Words } from '../words.js';
import { endingKinds } from './layout.js';

type Outline = Messages['Outline'];

export function infoOf(outline: Outline | undefined): ProcessInfo | undefined {
  if (!outline?.process) return undefined;
  const origin = new Words(Uint32Array.of(outline.origin.low, outline.origin.high)).exact(0, 'unsigned');
  return processInfoOf(outline.process, { origin, originEpochMs: outline.originEpochMs }, signed);
}

/** `reached` is a time at which the process is known to have been alive. */
export function endingOf(outline: Outline | undefined, reached = 0): Ending {
  const time = Math.max(outline ? clampTime(unsigned(outline.endTime)) : 0, reached);
  const kind = endingKinds[outline?.ending ?? 0] ?? 'abrupt';
  if (kind === 'abrupt') return { kind, signal: outline?.signal || undefined, time };
  const code = outline?.exitCode ?? undefined;
  return kind === 'exit' && code !== undefined ? { kind, code, time } : { kind, time };
}

export function bystandersIn({ bystander }: Messages['Job'], path: string): Participant[] {
  return bystander.flatMap((outline) => {
    const info = infoOf(outline);
    return info ? [{ path, info, ending: endingOf(outline), launch: outline.launch }] : [];
  });
}
