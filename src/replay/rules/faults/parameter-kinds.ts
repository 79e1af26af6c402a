/** What a kernel's name says of each parameter, as far as that bears on a host address in it. */
import { demangle } from '../../../symbols/names.js';
import type { KernelInfo } from '../../../trace/call.js';

/**
 * An `opaque` one is void * or a class, in which a kernel may well carry an address that only the host follows. A
 * `lambda` holds only what its body uses. The name of a C function leaves all `unknown`.
 */
export type ParameterKind = 'pointer' | 'number' | 'opaque' | 'lambda' | 'unknown';

const POINTER = /[*&]( const| volatile| restrict| __restrict)*$/;
const VOID_POINTER = /^void( const)?\*[^*]*$/;
const NUMBER = /^((un)?signed )?(long|long long|double)$/;
const LAMBDA = /^(__nv_h?dl_wrapper_t<|[^<]*\{lambda)/;

/** The types in the list with which a demangled name ends. */
function listedTypes(name: string): string[] {
  const types: string[] = [];
  let [depth, end] = [0, name.length - 1];
  for (let at = end; at >= 0; at--) {
    const character = name[at] as string;
    if (')>}'.includes(character)) depth++;
    else if ('(<{'.includes(character)) depth--;
    if (depth > 1 || (depth === 1 && character !== ',')) continue;
    types.unshift(name.slice(at + 1, end).trim());
    if (depth < 1) break;
    end = at;
  }
  return types;
}

export function parameterKind({ name, paramOffsets }: KernelInfo, parameter: number): ParameterKind {
  const types = listedTypes(demangle(name));
  const type = name.startsWith('_Z') && types.length === paramOffsets.length ? types[parameter] : undefined;
  if (!type) return name.startsWith('_Z') ? 'opaque' : 'unknown';
  if (POINTER.test(type)) return VOID_POINTER.test(type) ? 'opaque' : 'pointer';
  return NUMBER.test(type) ? 'number' : LAMBDA.test(type) ? 'lambda' : 'opaque';
}
