/** The configuration file. */
import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { type JsonValue, readJsonFile } from './json-file.js';
import { type FailOn, failOnLevels, type RuleLevel, ruleLevels } from './levels.js';
import { criteria, type Suppression } from './suppressions.js';

export interface Config {
  readonly rules?: Readonly<Record<string, RuleLevel>>;
  readonly suppressions?: readonly Suppression[];
  /** The path of a baseline file. */
  readonly baseline?: string;
  readonly failOn?: FailOn;
  readonly noSyncIn?: readonly string[];
  readonly stallThresholdMs?: number;
}

const fileNames = ['cutrace.config.json', 'cutrace.config.jsonc'];
const settings = ['rules', 'suppressions', 'baseline', 'failOn', 'noSyncIn', 'stallThresholdMs', '$schema'];

/** The nearest configuration file in a folder or above it, no higher than the root of its repository. */
export function findConfig(start = process.cwd()): string | undefined {
  for (let folder = resolve(start); ; folder = dirname(folder)) {
    const found = fileNames.map((name) => join(folder, name)).find((path) => existsSync(path));
    if (found) return relative(process.cwd(), found);
    if (existsSync(join(folder, '.git')) || folder === dirname(folder)) return undefined;
  }
}

/** `ruleIds` are the rules that the file may name. */
export function readConfig(path: string, ruleIds: readonly string[]): Config {
  const members = readJsonFile(path, 'configuration')?.members({ kind: 'setting', names: settings });
  if (!members) return {};
  const list = (name: string) => members.get(name)?.items();
  const rules = members.get('rules');
  const baseline = members.get('baseline')?.string();
  return {
    rules: rules && readRuleLevels(rules, ruleIds),
    suppressions: list('suppressions')?.map((item) => readSuppression(item, ruleIds)),
    baseline: baseline === undefined || isAbsolute(baseline) ? baseline : join(dirname(path), baseline),
    failOn: members.get('failOn')?.oneOf('level', failOnLevels),
    noSyncIn: list('noSyncIn')?.map((item) => item.string()),
    stallThresholdMs: members.get('stallThresholdMs')?.amount(),
  };
}

function readRuleLevels(rules: JsonValue, ruleIds: readonly string[]): Record<string, RuleLevel> {
  const members = [...rules.members({ kind: 'rule', names: ruleIds })];
  return Object.fromEntries(members.map(([id, level]) => [id, level.oneOf('level', ruleLevels)]));
}

function readSuppression(item: JsonValue, ruleIds: readonly string[]): Suppression {
  const members = item.members({ kind: 'field', names: [...criteria, 'reason'] });
  if (!criteria.some((name) => members.has(name))) {
    item.fail('a suppression needs a "rule", a "function", a "file" or a "library"');
  }
  return {
    rule: members.get('rule')?.oneOf('rule', ruleIds),
    function: members.get('function')?.string(),
    file: members.get('file')?.string(),
    library: members.get('library')?.string(),
    reason: members.get('reason')?.string() ?? item.fail('a suppression needs a "reason"'),
    place: item.place,
  };
}
