/** Turns C declarations into the table's notation, by the annotations. */
import { baseName } from '../../api/names.js';
import { defaultBits } from '../../api/rows.js';
import { roleRules } from '../annotations/roles.js';
import { filledStructures, structureFields } from '../annotations/structures.js';
import * as meaning from '../annotations/types.js';
import type { CParam } from './declarations.js';
import type { Api } from './toolkit.js';

const integerTypes =
  /^(unsigned|int$|size_t$|cuuint|GL(uint|enum)$|EGLint$|Vdp\w*(Device|Surface)$|\w+LogIterator$|CUlogIterator$)/;

export function tagless(type: string): string {
  return type.replace(/^(enum|struct) /, '');
}

export function withBits(type: string, bytes: number): string {
  return bytes * 8 === defaultBits(type) ? type : `${type}/${bytes * 8}`;
}

export class Classifier {
  private readonly sizes: ReadonlyMap<string, number>;

  constructor(private readonly api: Api) {
    const used = api.functions.flatMap(({ params, returns }) => [returns, ...params.map(({ base }) => base)]);
    const types = [...new Set(used)].filter((type) => type !== 'struct cudaGraphicsResource');
    const sizes = api.evaluate(types.map((type) => `sizeof(${type})`));
    this.sizes = new Map(types.map((type, index) => [type, sizes[index] ?? 0]));
  }

  sizeOf(type: string): number {
    return this.sizes.get(type) ?? 8;
  }

  declare(symbol: string, param: CParam): string {
    const name = baseName(symbol);
    const declaration = meaning.declarationOverrides[`${name}.${param.name}`] ?? this.infer(name, param);
    const rule = roleRules.find(({ functions, params }) => functions.test(name) && params.test(declaration));
    return rule?.role ? `${declaration} ${rule.role}` : declaration;
  }

  private infer(fn: string, param: CParam): string {
    const { name, base, stars, constant } = param;
    if (base === 'void') return declareVoid(param);
    if (base === 'struct cudaGraphicsResource') return `out ${name}: handle`;
    if (base === 'char') return `${name}: ${constant && stars === 1 ? 'text' : 'opaque'}`;
    if (stars > 1 || (stars === 1 && meaning.listNames.test(name))) return `${name}: opaque`;
    if (base in structureFields) {
      const filled = stars === 1 && filledStructures.test(`${fn}.${name}`);
      return `${filled ? 'out ' : ''}${name}: ${'*'.repeat(stars)}${tagless(base)}`;
    }
    const bytes = this.sizeOf(base);
    if (meaning.hashedTypes.test(base) || (stars === 0 && bytes > 8)) {
      const passing = stars === 0 ? '' : fn.includes('Import') ? 'in ' : 'out ';
      return `${passing}${name}: ${withBits('hash', bytes)}`;
    }
    const type = this.scalarType(fn, param);
    if (stars === 0) return `${name}: ${withBits(type ?? 'opaque', bytes)}`;
    return type === undefined || constant ? `${name}: opaque` : `out ${name}: ${withBits(type, bytes)}`;
  }

  private scalarType(fn: string, { name, base }: CParam): string | undefined {
    const handle = meaning.handleTypes.find(([pattern]) => pattern.test(base));
    if (handle) return handle[1];
    if (base.startsWith('CUdeviceptr')) return 'pointer';
    if (base === 'CUdevice' || (base === 'int' && meaning.deviceNames.test(name))) return 'device';
    if (base === 'float' || base === 'double') return 'float';
    if (this.api.enums.has(tagless(base))) return `enum:${tagless(base)}`;
    if (!integerTypes.test(base)) return undefined;
    if (meaning.uniqueNames.test(name)) return 'opaque';
    if (meaning.flagNames.test(name)) return 'flags';
    if (base === 'int') return 'int';
    return countsBytes(fn, name) ? 'size' : 'uint';
  }
}

function countsBytes(fn: string, name: string): boolean {
  if (name === 'count') return meaning.byteCountFunctions.test(fn);
  if (/^width$/i.test(name) && meaning.elementWidthFunctions.test(fn)) return false;
  return meaning.byteCountNames.test(name) && !meaning.otherCountNames.test(name);
}

function declareVoid({ name, stars }: CParam): string {
  if (meaning.addressNames.test(name)) return `${stars === 2 ? 'out ' : ''}${name}: pointer`;
  return `${name}: ${meaning.kernelStubNames.test(name) ? 'function' : 'opaque'}`;
}
