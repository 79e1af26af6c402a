import { structures as structureRows } from './calls/structures.js';
import { type Domain, domains } from './domains.js';
import { baseName } from './names.js';
import { linesOf, parseRow, parseStructures, type Row, type RowSignature } from './rows.js';
import { type Traits, traitsOf } from './traits.js';
import type { Param } from './types.js';

/** One exported function of the driver, or of one major version of the shared runtime. */
export interface EntryPoint {
  /** Without an ABI or per-thread suffix: cuMemcpyHtoD. */
  readonly name: string;
  /** As exported: cuMemcpyHtoD_v2_ptds. */
  readonly symbol: string;
  readonly domain: Domain;
  readonly traits: Traits;
  /** The CUDA version from which cuGetProcAddress hands out this variant; 0 for the runtime. */
  readonly since: number;
  /** 0 for the driver. */
  readonly runtimeMajor: number;
  readonly perThreadStream: boolean;
  readonly params: readonly Param[];
  readonly items: readonly Param[];
  /** Whether successful calls are counted rather than logged; all of them, or all but the first of their kind. */
  readonly counted: boolean;
  readonly signature: RowSignature;
}

function variantsOf({ symbol, signature, clauses }: Row, domain: Domain, runtimeMajor: number): EntryPoint[] {
  const plain: EntryPoint = {
    name: baseName(symbol),
    symbol,
    domain,
    traits: traitsOf(baseName(symbol)),
    since: Number(clauses.get('since') ?? 0),
    runtimeMajor,
    perThreadStream: false,
    params: signature.params,
    items: signature.items,
    counted: signature.logging !== 'logged' && signature.logging !== 'poll',
    signature,
  };
  const suffix = ['ptds', 'ptsz'].find((keyword) => clauses.has(keyword));
  if (!suffix) return [plain];
  return [
    plain,
    { ...plain, symbol: `${symbol}_${suffix}`, since: Number(clauses.get(suffix)), perThreadStream: true },
  ];
}

function readTable(): EntryPoint[] {
  const structures = parseStructures(structureRows);
  return domains.flatMap((domain) =>
    linesOf(domain.rows).flatMap((line) => {
      const row = parseRow(line, structures);
      const majors = row.clauses.get('runtime')?.split(' ').map(Number) ?? [0];
      return majors.flatMap((major) => variantsOf(row, domain, major));
    }),
  );
}

/** Parsed when this module loads. Traces describe their own functions, so no command needs to import it. */
export const entryPoints: readonly EntryPoint[] = readTable();
