import { basename } from 'node:path';
import type { Call } from '../../trace/call.js';
import type { Scene } from './rule.js';

/** Whether code other than the program's own and the runtime lies between the user's line and the call. */
export function isInLibrary(scene: Scene, { site }: Call): boolean {
  const { stacks } = scene.describer;
  const location = stacks.location(site);
  if (!location) return false;
  const stack = stacks.stack(site);
  const inner = stack.slice(
    0,
    Math.max(
      0,
      stack.findIndex(({ module, offset }) => module === location.module && offset === location.offset),
    ),
  );
  const isOthers = (module: string | null): boolean =>
    module !== location.module && !basename(module ?? '').startsWith('libcudart');
  return location.module === null || !stacks.isUsers(site) || inner.some(({ module }) => isOthers(module));
}
