/** The rules' pages under docs/rules, for a terminal. */
import { existsSync, readFileSync } from 'node:fs';
import { CutraceError } from '../base/errors.js';
import { unknownName } from '../config/nearest.js';
import type { Severity } from '../replay/report-types.js';
import { paintSeverity } from './finding-text.js';
import { packageRoot } from './package.js';
import { bold, cyan, type Text, table } from './text.js';

export interface RuleInfo {
  readonly id: string;
  readonly severity: Severity;
  readonly summary: string;
}

/** Markdown; undefined for a rule that is not one of cutrace's own. */
export function rulePage(id: string): string | undefined {
  const page = new URL(`docs/rules/${encodeURIComponent(id)}.md`, packageRoot);
  return existsSync(page) ? readFileSync(page, 'utf8') : undefined;
}

export function ruleListLines(rules: readonly RuleInfo[]): Text[] {
  const rows = rules.map(({ id, severity, summary }) => [bold(id), paintSeverity(severity, severity), summary]);
  return [...table(rows), '', "For a rule's page: cutrace explain RULE"];
}

export function explainLines(id: string, rules: readonly RuleInfo[]): Text[] {
  const ids = rules.map((rule) => rule.id);
  if (!ids.includes(id)) throw new CutraceError(unknownName('rule', id, ids));
  const page = rulePage(id);
  if (page === undefined) throw new CutraceError(`docs/rules/${id}.md is missing from this installation`);
  return [...markdownLines(page)];
}

function* markdownLines(markdown: string): Generator<Text> {
  let inCode = false;
  for (const line of markdown.trimEnd().replaceAll('\t', '    ').split(/\r?\n/)) {
    if (line.startsWith('```')) inCode = !inCode;
    else if (inCode) yield line && cyan(`    ${line}`);
    else if (/^#+ /.test(line)) yield bold(line.replace(/^#+ /, ''));
    else yield line.replace(/\[([^\]]+)\]\([\w./#-]+\)/g, '$1');
  }
}
