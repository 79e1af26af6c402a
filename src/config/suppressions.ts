import { wildcards } from '../base/wildcards.js';
import type { CallReport, Finding } from '../replay/report-types.js';
import { shortenKernel } from '../symbols/kernel-names.js';
import { shortenName } from '../symbols/names.js';

const TEMPLATE_ARGUMENTS = /<[^<>]*>/;

export const criteria = ['rule', 'function', 'file', 'library'] as const;

/** Hides the findings that meet every criterion that it gives. In patterns, `*` is any text and `?` one character. */
export interface Suppression {
  readonly rule?: string;
  /** The CUDA function, the kernel, the autograd node, or a function on the call's stack. */
  readonly function?: string;
  /** A source file on the call's stack, or a folder above one. */
  readonly file?: string;
  /** A binary on the call's stack. */
  readonly library?: string;
  readonly reason: string;
  /** Where it was written, as in "cutrace.config.json:12". */
  readonly place?: string;
}

export function suppresses(suppression: Suppression, { rule, formerRule, call, formerCall }: Finding): boolean {
  const isForRule = suppression.rule === undefined || suppression.rule === rule || suppression.rule === formerRule;
  return isForRule && [call, formerCall].some((each) => each && fits(suppression, each));
}

function fits(suppression: Suppression, call: CallReport): boolean {
  const frames = call.location ? [call.location, ...call.stack] : call.stack;
  const functions = [call.function, call.via, call.kernel, call.node, ...frames.map((frame) => frame.function)];
  const files = frames.map((frame) => frame.file);
  const modules = frames.map((frame) => frame.module);
  return (
    meets(suppression.function, functionPattern, functions.flatMap(spellings)) &&
    meets(suppression.file, filePattern, files) &&
    meets(suppression.library, libraryPattern, modules)
  );
}

function meets(
  pattern: string | undefined,
  compile: (pattern: string) => RegExp,
  names: readonly (string | null | undefined)[],
): boolean {
  if (pattern === undefined) return true;
  const expression = compile(pattern.trim());
  return names.some((name) => name && expression.test(name));
}

/** A function as the trace names it, as reports print it, and without its template arguments. */
function spellings(name: string | null | undefined): string[] {
  if (!name) return [];
  const short = shortenName(name);
  let bare = short;
  while (TEMPLATE_ARGUMENTS.test(bare)) bare = bare.replace(TEMPLATE_ARGUMENTS, '');
  return [name, short, shortenKernel(name), bare];
}

/** Namespaces and classes may be left out. */
function functionPattern(pattern: string): RegExp {
  return new RegExp(`^(?:[^(]*(?:::|\\.))?${wildcards(pattern)}$`);
}

/** Any run of whole path components. */
function filePattern(pattern: string): RegExp {
  return new RegExp(`${pathPattern(pattern)}(?:$|/)`);
}

/** The `.so` and version may be left out. */
function libraryPattern(pattern: string): RegExp {
  return new RegExp(`${pathPattern(pattern)}(?:$|/|\\.)`);
}

function pathPattern(pattern: string): string {
  const path = pattern.replaceAll('\\', '/').replace(/^(\.\/|\*\*\/)+|\/+$/g, '');
  return `${path.startsWith('/') ? '^' : '(?:^|/)'}${path.split('/**/').map(wildcards).join('/(?:.*/)?')}`;
}
