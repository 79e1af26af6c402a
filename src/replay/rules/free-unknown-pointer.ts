import type { Region } from '../../trace/call.js';
import type { Rule } from './rule.js';
import { addressIn, nameOf } from './words.js';

const uninitialised = 'Look for a pointer that was never set, was overwritten, or came from an allocation that failed.';
const ordinary =
  'Ordinary host memory goes back through free or delete. Check which pointer is passed, and which allocator it came from.';

const regions: Readonly<Record<Region, readonly [what: string, hint: string]>> = {
  stack: ["it is on a thread's stack", 'Pass the pointer itself, not the address of the variable that holds it.'],
  heap: ['it is on the host heap', ordinary],
  anonymous: ['it is ordinary host memory', ordinary],
  file: [
    "it is in the program's static data or a mapped file",
    'Static variables, __device__ ones included, are never freed.',
  ],
  unmapped: ['nothing is mapped there', uninitialised],
  inaccessible: [
    'it is in reserved address space, with no allocation there',
    `${uninitialised} A device pointer from another process means nothing in this one.`,
  ],
  deviceFile: ["it is in the driver's own memory", uninitialised],
  unknown: ['no allocation holds it', uninitialised],
};

export const freeUnknownPointer: Rule = {
  id: 'free-unknown-pointer',
  severity: 'error',
  summary: 'A free is given a pointer that CUDA never handed out',
  needs: 'sinceStart',
  needsOnlyKept: true,
  watch: (checker) => ({
    violated({ call }, violation) {
      if (violation.kind !== 'unknown-pointer' || violation.use !== 'free') return;
      const [what, hint] = regions[call.detail?.address?.region ?? 'unknown'];
      const verb = call.fn.name === 'cuMemHostUnregister' ? 'was never registered' : 'CUDA never handed out';
      checker.report({
        call,
        message: `${nameOf(checker, call)} is given ${addressIn(call, violation.address)}, which ${verb}: ${what}.`,
        hint,
      });
    },
  }),
};
