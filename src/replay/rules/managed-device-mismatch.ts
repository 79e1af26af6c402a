import { Allocation } from '../model/memory.js';
import type { Resource } from '../model/resource.js';
import type { Rule } from './rule.js';
import { actor, capitalised, creation, thing } from './words.js';

export const managedDeviceMismatch: Rule = {
  id: 'managed-device-mismatch',
  severity: 'note',
  summary: 'Managed memory is allocated under one device and given to kernels only on another',
  restsOnAbsence: true,
  watch(scene) {
    function judge(allocation: Resource): void {
      if (!(allocation instanceof Allocation) || !allocation.usedAbroad || allocation.usedAtHome) return;
      const call = allocation.usedAbroad;
      const home = allocation.context?.device?.ordinal;
      scene.report({
        call,
        message: `${capitalised(actor(scene, call))} is given ${thing(allocation)} that was allocated under device ${home}, where no kernel ever uses it.`,
        hint: `Select the device that uses it before allocating. As it is, the memory dies with the context of device ${home}, and freeing it waits for both devices.`,
        related: [creation(allocation)],
      });
    }
    return {
      ended: judge,
      finished() {
        for (const allocation of scene.model.memory.live()) judge(allocation);
      },
    };
  },
};
