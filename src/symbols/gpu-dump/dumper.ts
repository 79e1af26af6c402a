/** The driver's own calls as it dumps. It loads its debugger library for that, on threads of its own. */
import { basename } from 'node:path';
import type { Call } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';

/** A dump that takes longer than this to fail goes unnoticed. */
const LOOK_BACK_NS = 60e9;

export function isByDumper(process: ProcessTrace, { site }: Call): boolean {
  const [frame] = process.site(site).native;
  return basename(frame?.module?.path ?? '').startsWith('libcudadebugger.');
}

/** Calls that the library makes before any launch are no sign of a fault. */
export function hasBegunDump(process: ProcessTrace): boolean {
  const cursor = process.cursor(process.ending.time - LOOK_BACK_NS);
  let hasLaunched = false;
  for (let call = cursor.next(); call; call = cursor.next()) {
    if (call.kind !== 'call') continue;
    if (hasLaunched && !call.context && isByDumper(process, call)) return true;
    hasLaunched ||= call.fn.traits.category === 'launch';
  }
  return false;
}
