import { type Domain, domains } from './domains.js';

/** What a result means to the caller. */
export type ResultKind = 'success' | 'notReady' | 'failure';

let codes: Map<string, number> | undefined;

/** A code from a newer library keeps its number: `CUDA_ERROR_999`. */
export function resultName(domain: Domain, code: number): string {
  return domain.results[code] ?? `${domain.resultPrefix}${code}`;
}

/** The code of a result of any domain. Throws for a name that none has. */
export function resultCode(name: string): number {
  codes ??= new Map(
    domains.flatMap(({ results }) => Object.entries(results).map(([code, known]) => [known, Number(code)])),
  );
  const code = codes.get(name);
  if (code === undefined) throw new Error(`No domain has a result named ${name}`);
  return code;
}

/** For a result as reports give it: by name. */
export function resultKind(domain: Domain, name: string): ResultKind {
  if (name === domain.results[0]) return 'success';
  return domain.notReady !== undefined && name === domain.results[domain.notReady] ? 'notReady' : 'failure';
}
