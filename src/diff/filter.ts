/** Which differences the user asked for. */

import { type Domain, domains } from '../api/domains.js';
import { baseName } from '../api/names.js';
import { CutraceError } from '../base/errors.js';
import { wildcards } from '../base/wildcards.js';
import { unknownName } from '../config/nearest.js';
import { type DifferenceKind, differenceKinds } from './report-types.js';

const kinds: readonly string[] = ['environment', ...differenceKinds];
const WITH_WILDCARD = /^[\w*?]*[*?][\w*?]*$/;

interface Terms {
  readonly kinds: readonly string[];
  readonly functions: readonly RegExp[];
}

export class DifferenceFilter {
  private readonly wanted: Terms;
  private readonly unwanted: Terms;

  /** Each term is a kind, or a function's name, in which `*` and `?` are wildcards. */
  constructor(
    readonly only: readonly string[] = [],
    readonly ignore: readonly string[] = [],
  ) {
    this.wanted = parse(only);
    this.unwanted = parse(ignore);
  }

  /** The environment is the background to any difference, so it goes only when ignored by name. */
  get showsEnvironment(): boolean {
    return !this.unwanted.kinds.includes('environment');
  }

  /** `names` are those of the functions involved, in both layers. */
  admits(kind: DifferenceKind, names: readonly string[]): boolean {
    const { wanted: only, unwanted: ignore } = this;
    const named = ({ functions }: Terms) => functions.some((pattern) => names.some((name) => pattern.test(name)));
    if (ignore.kinds.includes(kind) || named(ignore)) return false;
    return (only.kinds.length === 0 || only.kinds.includes(kind)) && (only.functions.length === 0 || named(only));
  }
}

/** A trace may hold functions that the call table lacks, so any name with a domain's prefix passes. */
function couldNameFunction(term: string): boolean {
  const isOf = ({ prefix }: Domain) => term.startsWith(prefix) && /^[A-Z]\w*$/.test(term.slice(prefix.length));
  return WITH_WILDCARD.test(term) || domains.some(isOf);
}

function parse(terms: readonly string[]): Terms {
  const functions = terms.filter((term) => !kinds.includes(term));
  const mistake = functions.find((term) => !couldNameFunction(term));
  if (mistake !== undefined) throw new CutraceError(unknownName('kind or function', mistake, kinds));
  return {
    kinds: terms.filter((term) => kinds.includes(term)),
    functions: functions.map((term) => new RegExp(`^${wildcards(baseName(term))}$`)),
  };
}
