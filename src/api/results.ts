import { driverResults, runtimeResults } from './calls/results.js';
import type { Domain } from './types.js';

const names: Record<Domain, Readonly<Record<number, string>>> = { driver: driverResults, runtime: runtimeResults };

let codes: Map<string, number> | undefined;

/** The name of a CUresult or cudaError_t. A code from a newer CUDA keeps its number: `CUDA_ERROR_917`. */
export function resultName(domain: Domain, code: number): string {
  return names[domain][code] ?? (domain === 'driver' ? `CUDA_ERROR_${code}` : `cudaError${code}`);
}

/** The code of a result of either domain. Throws for a name that CUDA does not have. */
export function resultCode(name: string): number {
  codes ??= new Map(
    Object.values(names).flatMap((domain) => Object.entries(domain).map(([code, known]) => [known, Number(code)])),
  );
  const code = codes.get(name);
  if (code === undefined) throw new Error(`CUDA has no result named ${name}`);
  return code;
}
