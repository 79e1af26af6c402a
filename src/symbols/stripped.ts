/** Tells CUDA's code from the program's in a binary without symbols, by its shape. */
import type { SourceFrame } from '../trace/process.js';
import type { ElfFile } from './elf.js';
import { LAUNCH_STUB, RUNTIME_HEADER, STATIC_RUNTIME } from './origin.js';
import { Code } from './x86-code.js';

/** A program's own wrappers can mention a runtime function's name too, but not this many in a row. */
const FEWEST_PUBLIC_FUNCTIONS = 100;
const LONGEST_GAP = 16;
const PUBLIC_NAME = /^cuda[A-Z]\w+$/;

/** cuda_runtime.h wraps these for typed pointers. Unoptimised, all of a file's allocations pass through one wrapper. */
const OVERLOADED = /^cuda(Malloc|HostAlloc)/;
const LARGEST_OVERLOAD = 80;

/** A range of functions, and the names of those that are public. */
interface Runtime {
  readonly first: number;
  readonly last: number;
  readonly names: ReadonlyMap<number, string>;
}

/** The frames at those of the addresses that are CUDA's. Only the runtime's public functions get a name. */
export function recognizeCudaCode(file: ElfFile, addresses: readonly number[]): Map<number, SourceFrame> {
  const frames = new Map<number, SourceFrame>();
  const code = addresses.length > 0 ? Code.of(file) : undefined;
  if (!code) return frames;
  const runtime = findRuntime(code, addresses);
  const hasKernels = file.section('.nv_fatbin') !== undefined;
  const sourceOf = (index: number) => {
    if (runtime && index >= runtime.first && index <= runtime.last) return STATIC_RUNTIME;
    if (runtime && isOverload(code, index, runtime)) return RUNTIME_HEADER;
    return hasKernels && isLaunchStub(code, index) ? LAUNCH_STUB : undefined;
  };
  for (const address of addresses) {
    const index = code.functionAt(address);
    const source = sourceOf(index);
    if (source) frames.set(address, { function: runtime?.names.get(index), file: source, line: undefined });
  }
  return frames;
}

/**
 * A static runtime is one stretch of code. It ends with its several hundred public functions side by side, each of
 * which loads its own name for profilers, and it begins no later than the first function that those call.
 */
function findRuntime(code: Code, addresses: readonly number[]): Runtime | undefined {
  for (const address of addresses) {
    const names = publicFunctionsAround(code, code.functionAt(address));
    if (names.size < FEWEST_PUBLIC_FUNCTIONS) continue;
    const run = [...names.keys()];
    return { first: Math.min(...run, ...run.flatMap((index) => code.callees(index))), last: Math.max(...run), names };
  }
  return undefined;
}

function publicFunctionsAround(code: Code, start: number): Map<number, string> {
  const names = new Map<number, string>();
  if (!publicName(code, start)) return names;
  for (const step of [-1, 1]) {
    for (let index = start, gap = 0; gap < LONGEST_GAP; index += step) {
      const name = publicName(code, index);
      gap = name ? 0 : gap + 1;
      if (name) names.set(index, name);
    }
  }
  return names;
}

function publicName(code: Code, index: number): string | undefined {
  const [name, another] = new Set(code.loadedStrings(index).filter((string) => PUBLIC_NAME.test(string)));
  return another === undefined ? name : undefined;
}

function isOverload(code: Code, index: number, runtime: Runtime): boolean {
  if (code.sizeOf(index) > LARGEST_OVERLOAD || code.loadedAddresses(index).length > 0) return false;
  return OVERLOADED.test(runtime.names.get(code.soleCallee(index) ?? -1) ?? '');
}

/** A kernel's host function only calls its stub, for a template through a wrapper, and the stub takes its address. */
function isLaunchStub(code: Code, index: number): boolean {
  return chainFrom(code, index).some((stub) =>
    code.loadedFunctions(stub).some((host) => {
      const chain = chainFrom(code, host);
      return chain.includes(stub) && chain.includes(index);
    }),
  );
}

/** A function, and up to two more to which it only forwards. */
function chainFrom(code: Code, index: number, length = 3): number[] {
  const next = length > 1 ? code.soleCallee(index) : undefined;
  return next === undefined ? [index] : [index, ...chainFrom(code, next, length - 1)];
}
