import { qualifiedName } from './mangling.js';

const STUB_PREFIX = '__device_stub_';

/**
 * nvcc turns `kernel<<<…>>>()` into a call of a host function with the kernel's name and source line, which calls a
 * stub. The stub's name holds the kernel's symbol, which this returns.
 */
export function kernelOfStub(symbol: string): string | undefined {
  const name = qualifiedName(symbol).at(-1);
  return name?.startsWith(`${STUB_PREFIX}_Z`) ? name.slice(STUB_PREFIX.length) : undefined;
}

/** Whether a function that called a stub is the kernel's host function. With optimisation, that may leave no frame. */
export function isHostFunctionOf(kernel: string, symbol: string): boolean {
  const kernelName = qualifiedName(kernel);
  const name = qualifiedName(symbol);
  if (!symbol.startsWith('_Z')) return name[0] === kernelName.at(-1);
  if (name.join() !== kernelName.join()) return false;
  // The host compiler adds L for internal linkage, and may spell template arguments otherwise than nvcc.
  const isTemplate = kernel.includes(`${name.at(-1)}I`);
  return isTemplate || symbol.replace(/L|\..*/g, '') === kernel.replaceAll('L', '');
}
