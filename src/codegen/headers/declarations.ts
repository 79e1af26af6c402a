/** Finds prototypes and enums in preprocessed C. CUDA's headers are regular enough for patterns. */

export interface CParam {
  readonly name: string;
  /** Without qualifiers and stars, with any `enum` or `struct` keyword. */
  readonly base: string;
  readonly stars: number;
  readonly constant: boolean;
}

export interface Prototype {
  readonly symbol: string;
  readonly returns: string;
  readonly params: readonly CParam[];
}

export function findPrototypes(source: string): Prototype[] {
  const plain = source.replace(/__attribute__ ?\(\((?:[^()]|\([^()]*\))*\)\)/g, '');
  const pattern = /\b(CUresult|cudaError_t|const char\s*\*|struct \w+)\s*\b((?:__)?cu\w+)\s*\(([^()]*)\)\s*;/g;
  return [...plain.matchAll(pattern)].map(([, returns = '', symbol = '', list = '']) => ({
    symbol,
    returns,
    params: /^\s*(void)?\s*$/.test(list) ? [] : list.split(',').map(parseParam),
  }));
}

function parseParam(text: string): CParam {
  const words = text.match(/\w+/g)?.filter((word) => word !== 'const') ?? [];
  return {
    name: words.at(-1) ?? '',
    base: words.slice(0, -1).join(' '),
    stars: text.match(/[*[]/g)?.length ?? 0,
    constant: /\bconst\b/.test(text),
  };
}

/** The members of each enum, under its tag and under each of its type names. */
export function findEnums(source: string): Map<string, string[]> {
  const enums = new Map<string, string[]>();
  for (const [, tag, body = '', alias] of source.matchAll(/\benum\s+(\w+)?\s*\{([^}]*)\}\s*(\w+)?/g)) {
    const members = body.split(',').flatMap((member) => member.match(/\w+/) ?? []);
    for (const name of [tag, alias]) if (name) enums.set(name, members);
  }
  for (const [, original = '', alias = ''] of source.matchAll(/\btypedef\s+(?:enum\s+)?(\w+)\s+(\w+)\s*;/g)) {
    const members = enums.get(original);
    if (members) enums.set(alias, members);
  }
  return enums;
}
