/** JSON as people write it, with comments and trailing commas, and with each value's line kept for messages. */
import { readFileSync } from 'node:fs';
import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { CutraceError, reasonOf } from '../base/errors.js';
import { unknownName } from './nearest.js';

interface Document {
  readonly path: string;
  readonly text: string;
}

const EXCERPT_LENGTH = 40;

const syntaxProblems: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  CloseBraceExpected: 'a "}" is missing',
  CloseBracketExpected: 'a "]" is missing',
  EndOfFileExpected: 'unexpected text after the end of the JSON',
  InvalidEscapeCharacter: 'a backslash in a string must be doubled',
  UnexpectedEndOfString: 'a string is not closed on its line',
};

export class JsonValue {
  readonly #document: Document;
  readonly #node: Node;
  /** What messages call this value. */
  readonly #name: string;

  constructor(document: Document, node: Node, name: string) {
    this.#document = document;
    this.#node = node;
    this.#name = name;
  }

  /** As in "cutrace.json:12". */
  get place(): string {
    return placeOf(this.#document, this.#node.offset);
  }

  fail(problem: string): never {
    throw new CutraceError(`${this.place}: ${problem}`);
  }

  string(): string {
    const { value } = this.#node;
    return typeof value === 'string' && value.trim() !== '' ? value : this.#mustBe('a string that is not empty');
  }

  amount(): number {
    const { value } = this.#node;
    return Number.isFinite(value) && value >= 0 ? value : this.#mustBe('a number, 0 or more');
  }

  oneOf<Name extends string>(kind: string, names: readonly Name[]): Name {
    const { value } = this.#node;
    if (typeof value !== 'string') this.#mustBe(`one of ${names.map((name) => `"${name}"`).join(', ')}`);
    return names.find((name) => name === value) ?? this.fail(unknownName(kind, value, names));
  }

  items(): JsonValue[] {
    if (this.#node.type !== 'array') this.#mustBe('a list in [ ]');
    return (this.#node.children ?? []).map((node) => new JsonValue(this.#document, node, `each of ${this.#name}`));
  }

  /** An object's members, without those that are null. Given `allowed`, any other name is a mistake. */
  members(allowed?: { readonly kind: string; readonly names: readonly string[] }): Map<string, JsonValue> {
    if (this.#node.type !== 'object') this.#mustBe('an object in { }');
    const members = new Map<string, JsonValue>();
    for (const { children: [keyNode, node] = [] } of this.#node.children ?? []) {
      if (!keyNode || !node) continue;
      const key = new JsonValue(this.#document, keyNode, 'a name');
      const name: string = allowed ? key.oneOf(allowed.kind, allowed.names) : keyNode.value;
      if (members.has(name)) key.fail(`"${name}" is given twice`);
      if (node.type !== 'null') members.set(name, new JsonValue(this.#document, node, `"${name}"`));
    }
    return members;
  }

  #mustBe(expectation: string): never {
    const { offset, length } = this.#node;
    const written = this.#document.text.slice(offset, offset + length).replace(/\s+/g, ' ');
    const excerpt = written.length > EXCERPT_LENGTH ? `${written.slice(0, EXCERPT_LENGTH)}...` : written;
    return this.fail(`${this.#name} must be ${expectation}, not ${excerpt}`);
  }
}

/** Undefined for a file with nothing in it but comments. `kind` is what messages call the file. */
export function readJsonFile(path: string, kind: string): JsonValue | undefined {
  const document = { path, text: readText(path, kind) };
  const errors: ParseError[] = [];
  const root = parse(document, errors);
  const [first] = errors;
  if (first) throw new CutraceError(`${placeOf(document, first.offset)}: ${describeSyntaxError(document, first)}`);
  return root && new JsonValue(document, root, `the ${kind}`);
}

function parse({ path, text }: Document, errors: ParseError[]): Node | undefined {
  try {
    return parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  } catch (error) {
    throw error instanceof RangeError ? new CutraceError(`${path}: nested too deeply`) : error;
  }
}

function describeSyntaxError({ text }: Document, { error, offset, length }: ParseError): string {
  const code = printParseErrorCode(error);
  if (code === 'InvalidSymbol') {
    const symbol = text.slice(offset, offset + Math.min(length, EXCERPT_LENGTH));
    if (/^\s/.test(symbol)) return 'a no-break space or the like, where JSON needs a plain one';
    return `${symbol} is not JSON; names and strings go in straight double quotes`;
  }
  return syntaxProblems[code] ?? code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
}

function readText(path: string, kind: string): string {
  try {
    return decode(readFileSync(path));
  } catch (error) {
    throw new CutraceError(`cannot read the ${kind} ${path}: ${reasonOf(error)}`);
  }
}

function decode(bytes: Buffer): string {
  // Without a byte-order mark, UTF-16 shows by the zero half of its first character, which in JSON is ASCII.
  const [first, second] = bytes;
  if (first === 0xff || second === 0) return new TextDecoder('utf-16le').decode(bytes);
  if (first === 0xfe || first === 0) return new TextDecoder('utf-16be').decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder('windows-1252').decode(bytes);
  }
}

function placeOf({ path, text }: Document, offset: number): string {
  return `${path}:${text.slice(0, offset).split(/\r\n?|\n/).length}`;
}
