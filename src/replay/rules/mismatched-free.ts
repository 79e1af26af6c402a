import type { ResourceType } from '../model/view.js';
import { isAllocation, type ModelView, type Resource, type Violation } from '../model/view.js';
import type { Rule } from './rule.js';
import { creation, freeFunction, inApiOf, nameOf, thing } from './words.js';

/** What programs hold as a pointer though it is no allocation, with the runtime's and the driver's way to end it. */
const lookalikes: Partial<Record<ResourceType, readonly [string, string]>> = {
  array: ['cudaFreeArray', 'cuArrayDestroy'],
  mipmappedArray: ['cudaFreeMipmappedArray', 'cuMipmappedArrayDestroy'],
  reservation: ['cuMemAddressFree', 'cuMemAddressFree'],
};

function misfreed({ handles, memory }: ModelView, violation: Violation): Resource | undefined {
  if (violation.kind === 'mismatched-free') return violation.allocation;
  if (violation.kind !== 'unknown-pointer' || violation.use !== 'free') return undefined;
  const { address } = violation;
  return [handles.array.get(address), handles.mipmappedArray.get(address), memory.reservations.at(address)].find(
    (resource) => resource?.handle === address && !resource.ending,
  );
}

function rightFunction(resource: Resource): string | undefined {
  if (isAllocation(resource)) return freeFunction(resource);
  const names = lookalikes[resource.type];
  return names && (resource.created ? inApiOf(resource.created, ...names) : names[1]);
}

export const mismatchedFree: Rule = {
  id: 'mismatched-free',
  severity: 'error',
  summary: 'Memory is freed with the wrong function for its kind',
  watch: (checker) => ({
    violated({ call }, violation) {
      const resource = misfreed(checker.model, violation);
      if (!resource) return;
      const right = rightFunction(resource);
      checker.report({
        call,
        message: `${nameOf(checker, call)} is given ${thing(resource)}, which ${right ? `must go to ${right}` : 'cannot be freed'}.`,
        hint: right
          ? `Call ${right} for it. Where one routine frees several kinds of memory, keep the kind with the pointer.`
          : 'Do not free it: it lives as long as its module.',
        related: [creation(resource)],
        about: [resource],
      });
    },
  }),
};
