/** Joins the flags of `checkOptions` with the configuration file. Flags win, and lists add up. */
import { CutraceError } from '../base/errors.js';
import { readBaseline } from '../config/baseline.js';
import { type Config, findConfig, readConfig } from '../config/config.js';
import { type FailOn, type RuleLevel, ruleLevels } from '../config/levels.js';
import { unknownName } from '../config/nearest.js';
import type { Policy } from '../config/policy.js';
import { rules } from '../replay/rules/index.js';

export interface SettingFlags {
  readonly config?: string | false;
  readonly rule?: readonly string[];
  readonly baseline?: string;
  readonly writeBaseline?: string;
  readonly failOn?: FailOn;
  readonly noSyncIn?: readonly string[];
  readonly stallThreshold?: number;
}

export interface Settings {
  readonly replay: { readonly noSyncIn: string[]; readonly stallThresholdMs: number | undefined };
  readonly policy: Policy;
  readonly failOn: FailOn;
}

const ruleIds = rules.map(({ id }) => id);

function configOf(flags: SettingFlags): Config {
  const path = flags.config ?? findConfig();
  return path === false || path === undefined ? {} : readConfig(path, ruleIds);
}

export function replaySettingsOf(flags: SettingFlags, config = configOf(flags)): Settings['replay'] {
  return {
    noSyncIn: [...(config.noSyncIn ?? []), ...(flags.noSyncIn ?? [])],
    stallThresholdMs: flags.stallThreshold ?? config.stallThresholdMs,
  };
}

export function settingsOf(flags: SettingFlags): Settings {
  const config = configOf(flags);
  // A baseline that is about to be written need not exist yet.
  const baseline = flags.writeBaseline === undefined ? (flags.baseline ?? config.baseline) : undefined;
  return {
    replay: replaySettingsOf(flags, config),
    policy: {
      rules: { ...config.rules, ...Object.fromEntries((flags.rule ?? []).map(parseRuleFlag)) },
      suppressions: config.suppressions,
      baseline: baseline === undefined ? undefined : readBaseline(baseline),
    },
    failOn: flags.failOn ?? config.failOn ?? 'error',
  };
}

function parseRuleFlag(flag: string): [string, RuleLevel] {
  const [, id, name] = /^(.+?)\s*[=:]\s*(.+)$/.exec(flag) ?? [];
  if (!id || !name) throw new CutraceError(`--rule ${flag}: expected a rule and a level, as in leak=off`);
  if (!ruleIds.includes(id)) throw new CutraceError(`--rule ${flag}: ${unknownName('rule', id, ruleIds)}`);
  const level = ruleLevels.find((candidate) => candidate === name);
  if (!level) throw new CutraceError(`--rule ${flag}: ${unknownName('level', name, ruleLevels)}`);
  return [id, level];
}
