/** The notation of the call table. docs/call-table.md describes it. */
import type { Param, Role, ValueType } from './types.js';

/**
 * Which successful calls reach the trace. `counted`: none. `guarded`: none, but the entry is on file while a handle
 * that may be dead is in use. `distinct`: the first with each combination of arguments and outputs. `poll`: all, with
 * repeated not-ready answers folded.
 */
export type Logging = 'logged' | 'counted' | 'guarded' | 'distinct' | 'poll';

/** How a value's bytes become a number in the trace. */
export type ValueEncoding = 'unsigned' | 'signed' | 'float' | 'string' | 'hash' | 'uuid';

/** One argument, as the calling convention sees it. */
export interface Argument {
  readonly name: string;
  readonly kind: 'integer' | 'float' | 'structure';
  readonly bytes: number;
}

/** A parameter, and where the recorder finds its value. */
export interface CapturedParam extends Param {
  /** Its place in `Signature.args`. */
  readonly argument: number;
  /** Set where the value lies behind the argument, or inside one that is a structure. */
  readonly offset: number | undefined;
  readonly bytes: number;
  readonly encoding: ValueEncoding;
  /** For a member of a union: the value is 0 unless this earlier parameter has one of these values. */
  readonly condition: { readonly param: string; readonly values: readonly number[] } | undefined;
}

/** A C function of the recorder's, and what it is given: values by name, `&argument`, `&added`, or numbers. */
export interface Hook {
  readonly name: string;
  readonly args: readonly string[];
}

/** What the entry points of one row share. */
export interface RowSignature {
  readonly args: readonly Argument[];
  readonly params: readonly CapturedParam[];
  readonly items: readonly Param[];
  readonly logging: Logging;
  /** The size of a result that is not an error code. */
  readonly returnsBytes: number | undefined;
  readonly before: readonly Hook[];
  readonly entered: readonly Hook[];
  readonly after: readonly Hook[];
}

export interface Row {
  readonly symbol: string;
  readonly signature: RowSignature;
  /** The words that follow each of the row's keywords. */
  readonly clauses: ReadonlyMap<string, string>;
}

interface Declaration {
  readonly passing: string | undefined;
  readonly name: string;
  readonly offset: number;
  readonly type: string;
  readonly bits: number | undefined;
  readonly role: Role | undefined;
  readonly condition: CapturedParam['condition'];
}

export interface Structure {
  readonly bytes: number;
  readonly fields: readonly Declaration[];
}

const rowPattern = /^(\w+)\(([^)]*)\) ?(.*)$/;
const declarationPattern =
  /^(?:(in|out|inout) )?([\w.]+)(?:@(\d+))?: ([*\w:]+)(?:\/(\d+))?(?: (read|written|created|destroyed|volatile))?(?: if ([\w.]+)=([\d|]+))?$/;
const loggings: readonly Logging[] = ['counted', 'guarded', 'distinct', 'poll'];

export function defaultBits(type: string): number {
  return /^(int|uint|flags|float|device|enum:.*)$/.test(type) ? 32 : 64;
}

export function linesOf(text: string): string[] {
  return text.split('\n').filter((line) => line !== '');
}

export function parseStructures(text: string): Map<string, Structure> {
  return new Map(
    linesOf(text).map((line) => {
      const { name, declarations, clauses } = splitRow(line);
      return [name, { bytes: Number(clauses.get('bytes')), fields: declarations }];
    }),
  );
}

export function parseRow(line: string, structures: ReadonlyMap<string, Structure>): Row {
  const { name, declarations, clauses } = splitRow(line);
  const params = declarations.flatMap((declaration, index) => paramsOf(declaration, index, structures));
  const signature: RowSignature = {
    args: declarations.map((declaration) => argumentOf(declaration, structures.get(declaration.type))),
    params: [...params, ...parseDeclarations(clauses.get('adds') ?? '').map((added) => addedParam(added, params))],
    items: parseDeclarations(clauses.get('items') ?? '').map((column) => ({
      name: column.name,
      type: valueTypeOf(column.type),
      out: column.passing === 'out',
      role: column.role,
    })),
    logging: loggings.find((logging) => clauses.has(logging)) ?? 'logged',
    returnsBytes: clauses.has('returns') ? Number(clauses.get('returns')) : undefined,
    before: parseHooks(clauses.get('before')),
    entered: parseHooks(clauses.get('entered')),
    after: parseHooks(clauses.get('after')),
  };
  return { symbol: name, signature, clauses };
}

function splitRow(line: string): { name: string; declarations: Declaration[]; clauses: Map<string, string> } {
  const [, name, list = '', rest = ''] = rowPattern.exec(line) ?? [];
  if (name === undefined) throw new Error(`Malformed row in the call table: ${line}`);
  const clauses = new Map<string, string>();
  for (const clause of rest.split('; ')) {
    const [keyword = ''] = clause.split(' ', 1);
    clauses.set(keyword, clause.slice(keyword.length + 1));
  }
  return { name, declarations: parseDeclarations(list), clauses };
}

function parseDeclarations(list: string): Declaration[] {
  return list === '' ? [] : list.split(', ').map(parseDeclaration);
}

function parseDeclaration(text: string): Declaration {
  const [, passing, name, offset, type, bits, role, param, values] = declarationPattern.exec(text) ?? [];
  if (name === undefined || type === undefined) throw new Error(`Malformed parameter in the call table: ${text}`);
  return {
    passing,
    name,
    offset: Number(offset ?? 0),
    type,
    bits: bits === undefined ? undefined : Number(bits),
    role: role as Role | undefined,
    condition: param && values ? { param, values: values.split('|').map(Number) } : undefined,
  };
}

function parseHooks(text: string | undefined): Hook[] {
  if (text === undefined) return [];
  return [...text.matchAll(/(\w+)\(([^)]*)\)/g)].map(([, name = '', args]) => ({
    name,
    args: args?.match(/[^, ]+/g) ?? [],
  }));
}

function bytesOf({ type, bits }: Declaration): number {
  return (bits ?? defaultBits(type)) / 8;
}

function argumentOf(declaration: Declaration, structure: Structure | undefined): Argument {
  const { name, passing, type } = declaration;
  if (passing) return { name, kind: 'integer', bytes: 8 };
  if (structure) return { name, kind: 'structure', bytes: structure.bytes };
  const kind = type === 'hash' ? 'structure' : type === 'float' ? 'float' : 'integer';
  return { name, kind, bytes: bytesOf(declaration) };
}

function paramsOf(
  declaration: Declaration,
  argument: number,
  structures: ReadonlyMap<string, Structure>,
): CapturedParam[] {
  const { name, passing, type } = declaration;
  const byPointer = type.startsWith('*');
  const structure = structures.get(byPointer ? type.slice(1) : type);
  if (structure) {
    const fields = structure.fields.map((field) => fieldOf(declaration, field, argument));
    return byPointer
      ? [capture({ ...declaration, passing: undefined, type: 'opaque', role: undefined }, argument), ...fields]
      : fields;
  }
  if (passing !== 'inout') return [capture(declaration, argument)];
  return [
    capture({ ...declaration, passing: 'in' }, argument),
    capture({ ...declaration, passing: 'out', name: `${name}.out` }, argument),
  ];
}

/** A value that a hook works out. No value of any parameter selects it, so it is 0 until the hook has run. */
function addedParam(declaration: Declaration, [first]: readonly CapturedParam[]): CapturedParam {
  const condition = { param: first?.name ?? '', values: [] };
  return capture({ ...declaration, passing: declaration.passing ?? 'in', condition }, 0);
}

function roleOfField(owner: Declaration, field: Declaration): Role | undefined {
  if (owner.role && field.type === 'pointer') return owner.role;
  // A structure that the call fills in only reports on the memory that it names.
  return owner.passing === 'out' ? undefined : field.role;
}

function fieldOf(owner: Declaration, field: Declaration, argument: number): CapturedParam {
  const { condition } = field;
  return capture(
    {
      ...field,
      name: `${owner.name}.${field.name}`,
      passing: owner.passing ?? field.passing ?? 'in',
      role: roleOfField(owner, field),
      condition: condition && { param: `${owner.name}.${condition.param}`, values: condition.values },
    },
    argument,
  );
}

function capture(declaration: Declaration, argument: number): CapturedParam {
  const { name, passing, type, role, condition } = declaration;
  return {
    name,
    type: valueTypeOf(type),
    out: passing === 'out',
    role,
    argument,
    offset: passing || type === 'hash' ? declaration.offset : undefined,
    bytes: bytesOf(declaration),
    encoding: encodingOf(type),
    condition,
  };
}

function valueTypeOf(type: string): ValueType {
  if (type === 'hash') return 'opaque';
  return type === 'uuid' ? 'text' : (type as ValueType);
}

function encodingOf(type: string): ValueEncoding {
  if (type === 'hash' || type === 'uuid' || type === 'float') return type;
  if (type === 'text') return 'string';
  return type === 'int' || type === 'device' || type.startsWith('enum:') ? 'signed' : 'unsigned';
}
