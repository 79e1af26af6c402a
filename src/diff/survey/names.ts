/** Names and texts without the parts that a rebuild or another run changes. */
import { basename, extname } from 'node:path';
import { demangle } from '../../symbols/names.js';

/** Hashes of a source file's path or contents, versions in namespaces, and the suffixes of a compiler's clones. */
const BUILD_MARKS =
  /_GLOBAL__N_\w*|_INTERNAL_\w*|(THRUST|CUB)_\d\w*_NS|_V_\d+_SM\w*|\[abi:\w+\]| \[clone [^\]]*\]|\.(isra|constprop|part|cold|llvm)\b.*/g;
/** What separate compilation puts before the name of a static kernel. */
const STATIC_PREFIX = /^__nv_static_\d+_.*?_(?=_Z)/;
const ADDRESS_OR_HASH = /0x[0-9a-f]{6,}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}/gi;
const TEMPORARY = /(^|\/)(\.?tmp|temp|\.?cache)|^\/(dev\/shm|proc)\//i;

export function stableName(symbol: string): string {
  return demangle(symbol.replace(STATIC_PREFIX, '')).replace(BUILD_MARKS, '').replace(ADDRESS_OR_HASH, '#');
}

/** Of a temporary file, only the extension means anything. */
export function stablePath(path: string): string {
  return TEMPORARY.test(path) ? `*${extname(path)}` : basename(path).replace(ADDRESS_OR_HASH, '#');
}

/** A command line without its folders, pids, ports and descriptors. */
export function stableCommand(command: readonly string[]): string {
  return command.map((word) => basename(word).replace(/\d+/g, '#')).join(' ');
}
