/** The work of `check`, which `record --check` shares. */
import { CutraceError } from '../base/errors.js';
import { counted } from '../base/units.js';
import { writeBaseline } from '../config/baseline.js';
import { type FailOn, fails } from '../config/levels.js';
import { applyPolicy, findingsForBaseline, type JudgedResult, type Policy } from '../config/policy.js';
import { checkInputs, isDigested, openInputs } from '../digest/check.js';
import type { CheckResult } from '../replay/report-types.js';
import { rules } from '../replay/rules/index.js';
import type { ProcessNames } from '../report/calls.js';
import { checkLines } from '../report/check-text.js';
import { junitLines } from '../report/junit.js';
import { nameProcesses } from '../report/processes.js';
import { toSarif } from '../report/sarif.js';
import { Sources } from '../report/sources.js';
import { jsonLines, type Text } from '../report/text.js';
import { statusOf, warnOfLeftOut, warnOfLosses, warnOfNoCalls } from './incomplete.js';
import { withProgress } from './progress.js';
import { type SettingFlags, settingsOf } from './settings.js';
import { inform, print, warn } from './terminal.js';

export interface CheckFlags extends SettingFlags {
  readonly format?: 'text' | 'json' | 'sarif' | 'sarif-full' | 'junit';
  readonly allowIncomplete?: boolean;
  readonly verbose?: boolean;
}

/** Returns the exit status. */
export async function runCheck(
  paths: readonly string[],
  flags: CheckFlags = {},
  output: (lines: Iterable<Text>) => void = print,
): Promise<number> {
  const { replay, policy, failOn } = settingsOf(flags);
  const trace = openInputs(paths);
  warnOfLeftOut(trace.scope);
  const listExcuses = flags.verbose && (flags.format ?? 'text') === 'text';
  const found = await withProgress('Checking', (onProgress) =>
    checkInputs(trace, { ...replay, listExcuses, onProgress }),
  );
  const complete = found.summary.complete && found.summary.calls > 0;
  const allowIncomplete = flags.allowIncomplete ?? false;

  warnOfLosses(found.summary.losses);
  if (found.summary.calls === 0) warnOfNoCalls();
  if (flags.writeBaseline !== undefined && !complete && !allowIncomplete) {
    throw new CutraceError('an empty or incomplete trace makes no baseline; --allow-incomplete accepts it');
  }
  const result = applyPolicy(
    found,
    flags.writeBaseline === undefined ? policy : accept(found, policy, flags.writeBaseline),
  );
  for (const { place, reason } of result.unusedSuppressions ?? []) {
    warn(`${place}: this suppression matched nothing (${reason})`);
  }
  // Sources that lie beside the traces are found through their digests too.
  const digested = trace.processes.find(isDigested);
  output(
    format(result, digested ? [...paths, digested.path] : paths, {
      ...flags,
      failOn,
      names: nameProcesses(trace.processes),
    }),
  );
  return statusOf({ found: result.findings.some((finding) => fails(finding, failOn)), complete, allowIncomplete });
}

/** Writes a baseline, and returns the policy that has it. */
function accept(result: CheckResult, policy: Policy, path: string): Policy {
  const baseline = findingsForBaseline(result, policy);
  writeBaseline(path, baseline);
  inform(`wrote ${counted(baseline.length, 'finding')} to ${path}`);
  return { ...policy, baseline };
}

function format(
  result: JudgedResult,
  paths: readonly string[],
  flags: CheckFlags & { failOn: FailOn; names: ProcessNames },
): Iterable<Text> {
  const sources = new Sources(paths);
  switch (flags.format ?? 'text') {
    case 'text':
      return checkLines(result, { sources, verbose: flags.verbose, names: flags.names });
    case 'json':
      return jsonLines(result);
    case 'sarif':
    case 'sarif-full':
      return jsonLines(toSarif(result, { rules, sources, trace: paths[0] ?? '', full: flags.format === 'sarif-full' }));
    case 'junit':
      return junitLines(result, { rules, sources, failOn: flags.failOn, allowIncomplete: flags.allowIncomplete });
  }
}
