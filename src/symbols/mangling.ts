/** The standard abbreviations that can begin a name, by the letter after `S`. */
const ABBREVIATIONS: Readonly<Record<string, readonly string[]>> = {
  t: ['std'],
  a: ['std', 'allocator'],
  s: ['std', 'string'],
};

/** One token of a template's arguments, other than an identifier. Those that end in a capital open or close a level. */
const ARGUMENT_TOKEN = /L[a-z]n?\d+E|[ST][0-9A-Z]*_|A\d*_|U[lt]|E\d*_|[SD][a-z]|./y;

/**
 * The namespaces, classes and name of a function, without template arguments or parameters. Reads as much of the
 * Itanium C++ mangling as that takes, and stops at what it does not know. A plain name is its own only part.
 */
export function qualifiedName(symbol: string): string[] {
  const start = /^_ZZ?(N[rVKRO]*)?/.exec(symbol);
  if (!start) return [symbol.replace(/[<.].*/, '')];
  const parts: string[] = [];
  let at = start[0].length;
  while (at < symbol.length) {
    const code = symbol.slice(at, at + 2);
    const identifier = identifierAt(symbol, code.startsWith('B') ? at + 1 : at);
    if (identifier) {
      if (!code.startsWith('B')) parts.push(identifier.text);
      at = identifier.end;
      if (!start[1]) break;
    } else if (code.startsWith('L')) at++;
    else if (code.startsWith('I')) at = skipArguments(symbol, at);
    else if (/^S[a-z]/.test(code)) {
      parts.push(...(ABBREVIATIONS[code.charAt(1)] ?? ['std']));
      at += 2;
    } else {
      parts.push(...specialName(code, parts.at(-1) ?? ''));
      break;
    }
  }
  return parts.length > 0 ? parts : [symbol];
}

function identifierAt(symbol: string, at: number): { text: string; end: number } | undefined {
  const length = /^\d+/.exec(symbol.slice(at, at + 6))?.[0];
  if (!length) return undefined;
  const end = at + length.length + Number(length);
  return { text: symbol.slice(at + length.length, end), end };
}

function specialName(code: string, owner: string): string[] {
  if (/^C\d/.test(code)) return [owner];
  if (/^D\d/.test(code)) return [`~${owner}`];
  if (code === 'cl') return ['operator()'];
  return /^[a-z]/.test(code) ? ['operator'] : [];
}

function skipArguments(symbol: string, start: number): number {
  let at = start;
  let depth = 0;
  do {
    const identifier = identifierAt(symbol, at);
    ARGUMENT_TOKEN.lastIndex = at;
    const token = identifier ? '' : (ARGUMENT_TOKEN.exec(symbol)?.[0] ?? 'E');
    if (/^([INJXFLZ]|Ul)$/.test(token)) depth++;
    else if (token.startsWith('E')) depth--;
    at = identifier?.end ?? at + token.length;
  } while (depth > 0 && at < symbol.length);
  return at;
}
