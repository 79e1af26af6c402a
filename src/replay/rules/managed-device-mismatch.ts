import type { Call } from '../../trace/call.js';
import { hasKernelPointers } from '../model/kernel-pointers.js';
import type { Resource } from '../model/view.js';
import type { Rule } from './rule.js';
import { actor, capitalised, creation, thing } from './words.js';

export const managedDeviceMismatch: Rule = {
  id: 'managed-device-mismatch',
  severity: 'note',
  summary: 'Managed memory is allocated under one device and given to kernels only on another',
  needs: 'wholeRun',
  watch(checker) {
    if (checker.process.devices.length === 1) return {};
    const { memory } = checker.model;
    /** The first launch that pointed into each allocation from another device, or null once one has from its own. */
    const foreignUses = new Map<Resource, Call | null>();

    function judge(allocation: Resource): void {
      const call = foreignUses.get(allocation);
      foreignUses.delete(allocation);
      if (!call) return;
      const home = allocation.context?.device?.ordinal;
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} is given ${thing(allocation)} that was allocated under device ${home}, where no kernel ever uses it.`,
        hint: `Select the device that uses it before allocating. As it is, the memory dies with the context of device ${home}, and freeing it waits for both devices.`,
        related: [creation(allocation)],
      });
    }
    return {
      functions: hasKernelPointers,
      entered({ call, home }) {
        if (memory.bytes.managed === 0 || !home?.device) return;
        for (let index = 1; index < call.items.length; index += 2) {
          const allocation = memory.liveAt(call.items[index] as number);
          if (allocation?.kind !== 'managed' || allocation.uncertain || !allocation.context?.device) continue;
          if (allocation.context.device === home.device) foreignUses.set(allocation, null);
          else if (!foreignUses.has(allocation)) foreignUses.set(allocation, call);
        }
      },
      ended: judge,
      finished() {
        for (const allocation of foreignUses.keys()) judge(allocation);
      },
    };
  },
};
