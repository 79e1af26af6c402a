import { basename } from 'node:path';
import { baseName } from '../../api/names.js';
import { shortenName } from '../../symbols/names.js';
import type { Call } from '../../trace/call.js';
import { runsPython } from '../../trace/properties.js';
import type { Checker } from './rule.js';

/** Whether code other than the program's own and the runtime lies between the user's line and the call. */
export function isInLibrary(checker: Checker, { site }: Call): boolean {
  const { stacks } = checker.describer;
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

/** Frameworks and libraries pass large structures that are filled in only in part. The rest holds whatever was there. */
export function leavesStalePointers(checker: Checker, call: Call): boolean {
  return runsPython(checker.process) || isInLibrary(checker, call);
}

/** The function of a native library that the user's line called, such as cublasSdot, where its symbols tell. */
export function libraryEntry(checker: Checker, call: Call): string | undefined {
  const { stacks } = checker.describer;
  const location = stacks.location(call.site);
  if (!location?.module || !stacks.isUsers(call.site) || !isInLibrary(checker, call)) return undefined;
  const stack = stacks.stack(call.site);
  const inner = stack.slice(
    0,
    stack.findIndex(({ module }) => module === location.module),
  );
  const name = inner.at(-1)?.function;
  return name ? baseName(shortenName(name)) : undefined;
}
