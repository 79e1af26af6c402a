/** What a CUDA toolkit's headers say about the driver and the runtime. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { baseName } from '../../api/names.js';
import { CutraceError } from '../../base/errors.js';
import { Compiler, exportsOf } from './compiler.js';
import { findEnums, findPrototypes, type Prototype } from './declarations.js';

export interface ApiFunction extends Prototype {
  /** The row's clauses about versions and per-thread variants. */
  readonly availability: readonly string[];
}

export interface Api {
  readonly functions: readonly ApiFunction[];
  readonly enums: ReadonlyMap<string, readonly string[]>;
  evaluate(expressions: readonly string[]): number[];
}

export interface Toolkit {
  /** Such as 13000. */
  readonly version: number;
  readDriver(): Api;
  readRuntime(): Api;
}

const driverHeaders = ['cuda', 'cudaGL', 'cudaEGL', 'cudaVDPAU', 'cudaProfiler'];
const runtimeHeaders = [
  'cuda_runtime_api',
  'cuda_gl_interop',
  'cuda_egl_interop',
  'cuda_vdpau_interop',
  'cuda_profiler_api',
];

/** nvcc's launch stubs call this, and no public header declares it. */
const stubLaunch =
  'cudaError_t __cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args, size_t sharedMem, cudaStream_t stream);';

export function openToolkit(root: string): Toolkit {
  const include = join(root, 'include');
  const library = ['lib64', 'lib'].map((folder) => join(root, folder, 'libcudart.so')).find(existsSync);
  if (!library || !existsSync(join(include, 'cuda.h'))) {
    throw new CutraceError(`${root} is not a CUDA toolkit: it needs include/cuda.h and libcudart.so in lib64 or lib`);
  }
  const [version = 0] = new Compiler(include, ['cuda.h']).evaluate(['CUDA_VERSION'], []);
  return {
    version,
    readDriver: () => readDriver(include),
    readRuntime: () => readRuntime(include, exportsOf(library)),
  };
}

/** The default build comes first, since its parameter names are the documented ones. */
function readDeclarations(include: string, headers: readonly string[], internal: string) {
  const compiler = new Compiler(
    include,
    headers.map((header) => `${header}.h`),
  );
  const source = compiler.preprocess([]) + compiler.preprocess([internal]) + stubLaunch;
  const prototypes = new Map<string, Prototype>();
  for (const prototype of findPrototypes(source)) {
    if (!prototypes.has(prototype.symbol)) prototypes.set(prototype.symbol, prototype);
  }
  return {
    prototypes: [...prototypes.values()].filter(({ symbol }) => !/_pt(ds|sz)$/.test(symbol)),
    enums: findEnums(source),
    evaluate: (expressions: readonly string[]) => compiler.evaluate(expressions, [internal]),
  };
}

function readRuntime(include: string, exported: ReadonlySet<string>): Api {
  const { prototypes, ...api } = readDeclarations(include, runtimeHeaders, '__CUDART_API_VERSION_INTERNAL');
  const functions = prototypes
    .filter(({ symbol }) => exported.has(symbol))
    .map((prototype) => ({
      ...prototype,
      availability: ['ptds', 'ptsz'].filter((suffix) => exported.has(`${prototype.symbol}_${suffix}`)),
    }));
  return { ...api, functions };
}

interface Variant {
  readonly name: string;
  readonly since: number;
  readonly suffix: string | undefined;
}

function readDriver(include: string): Api {
  const { prototypes, ...api } = readDeclarations(include, driverHeaders, '__CUDA_API_VERSION_INTERNAL');
  const typedefs = driverHeaders.map((header) => readFileSync(join(include, `${header}Typedefs.h`), 'utf8')).join('');
  const variants = [...typedefs.matchAll(/\*\s*PFN_(\w+?)_v(\d+)(?:_(pt..))?\)/g)]
    .map(([, name = '', since, suffix]): Variant => ({ name, since: Number(since), suffix }))
    .filter(({ name }) => !name.startsWith('cuWGL')) // Windows only
    .sort((a, b) => a.since - b.since);
  const functions = prototypes
    .filter(({ symbol }) => !symbol.startsWith('__'))
    .map((prototype) => ({ ...prototype, availability: availabilityOf(prototype.symbol, variants) }));
  const found = functions.flatMap(({ availability }) => availability).length;
  if (found !== variants.length) throw new Error(`${variants.length} typedefs, but ${found} entry points`);
  return { ...api, functions };
}

/** The typedefs give versions but no symbols: a name's Nth version is its `_vN`. */
function availabilityOf(symbol: string, variants: readonly Variant[]): string[] {
  const own = variants.filter(({ name }) => name === baseName(symbol));
  const plain = own.filter(({ suffix }) => !suffix);
  const revision = Number(/_v(\d+)$/.exec(symbol)?.[1] ?? 1);
  const since = plain[revision - 1]?.since;
  if (since === undefined) throw new Error(`No typedef gives the version of ${symbol}`);
  const until = plain[revision]?.since ?? Number.POSITIVE_INFINITY;
  const perThread = own.find((variant) => variant.suffix && variant.since >= since && variant.since < until);
  return perThread ? [`since ${since}`, `${perThread.suffix} ${perThread.since}`] : [`since ${since}`];
}
