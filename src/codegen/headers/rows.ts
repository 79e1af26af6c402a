/** Writes the rows of the table: functions, structures, enums and results. */
import { baseName } from '../../api/names.js';
import { handleTypes } from '../../api/types.js';
import { loggingRules } from '../annotations/logging.js';
import { specialCases } from '../annotations/special-cases.js';
import { structureFields } from '../annotations/structures.js';
import { Classifier, tagless, withBits } from './classify.js';
import type { Api, ApiFunction } from './toolkit.js';

const takesHandle = new RegExp(`^\\w+: (${handleTypes.join('|')})$`);

/** By symbol. */
export function functionRows(api: Api): Map<string, string> {
  const classifier = new Classifier(api);
  return new Map(api.functions.map((fn) => [fn.symbol, functionRow(fn, classifier)]));
}

function functionRow({ symbol, params, returns, availability }: ApiFunction, classifier: Classifier): string {
  const declarations = params.map((param) => classifier.declare(symbol, param));
  const clauses = [...availability];
  if (!/^(CUresult|cudaError_t)$/.test(returns)) clauses.push(`returns ${classifier.sizeOf(returns)}`);
  const logging = loggingRules.find(([pattern]) => pattern.test(baseName(symbol)))?.[1] ?? 'logged';
  const guarded = logging === 'counted' && declarations.some((declaration) => takesHandle.test(declaration));
  if (logging !== 'logged') clauses.push(guarded ? 'guarded' : logging);
  return `${symbol}(${declarations.join(', ')}) ${[...clauses, ...specialClauses(symbol)].join('; ')}`;
}

function specialClauses(symbol: string): string[] {
  const clauses = specialCases.flatMap(([pattern, added]) => (pattern.test(symbol) ? added : []));
  return ['adds ', 'items ', 'before ', 'entered ', 'after '].flatMap((keyword) => {
    const parts = clauses.filter((clause) => clause.startsWith(keyword)).map((clause) => clause.slice(keyword.length));
    return parts.length > 0 ? [keyword + parts.join(' ')] : [];
  });
}

export function structureRows(api: Api): string[] {
  const used = new Set(api.functions.flatMap(({ params }) => params.map(({ base }) => base)));
  const structures = Object.entries(structureFields).filter(([type]) => used.has(type));
  return structures.map(([type, fields]) => structureRow(api, type, fields));
}

function structureRow(api: Api, type: string, fields: readonly string[]): string {
  const pattern = /([\w.]+): ([\w:]+)/;
  const paths = fields.map((field) => pattern.exec(field)?.[1]);
  const layout = paths.flatMap((path) => [`offsetof(${type}, ${path})`, `sizeof(((${type} *)0)->${path})`]);
  const [bytes, ...numbers] = api.evaluate([`sizeof(${type})`, ...layout]);
  const placed = fields.map((field, index) => {
    const [offset, size = 0] = numbers.slice(2 * index);
    return field.replace(pattern, (_, path, kind: string) => `${path}@${offset}: ${withBits(kind, size)}`);
  });
  return `${tagless(type)}(${placed.join(', ')}) bytes ${bytes}`;
}

/** The members of an enum by value. Where names share a value, the first holds. */
export function membersOf(api: Api, type: string): Map<number, string> {
  const names = api.enums.get(type) ?? [];
  const members = new Map<number, string>();
  api.evaluate(names.map((name) => `(int)${name}`)).forEach((value, index) => {
    if (!members.has(value)) members.set(value, names[index] ?? '');
  });
  return members;
}

export function enumRow(api: Api, type: string): string {
  const members = [...membersOf(api, type)];
  const prefix = sharedPrefix(members.map(([, name]) => name));
  return [type, prefix, ...members.map(([value, name]) => `${name.slice(prefix.length)}=${value}`)].join(' ');
}

/** The longest run of whole words that begins every name and is none of them. */
function sharedPrefix(names: readonly string[]): string {
  let prefix = '';
  for (const word of names[0]?.match(/[A-Z\d]+_|[A-Z]?[a-z\d]+|./g) ?? []) {
    const longer = prefix + word;
    if (!names.every((name) => name.startsWith(longer) && name !== longer)) break;
    prefix = longer;
  }
  return prefix;
}
