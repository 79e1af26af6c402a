import { CutraceError } from '../../base/errors.js';
import type { Call } from '../../trace/call.js';
import type { CallReport, Severity } from '../report-types.js';
import { rules } from './index.js';
import type { Rule } from './rule.js';

/** What a rule of one's own has against a call. */
export interface Problem {
  readonly message: string;
  readonly hint?: string;
  /** Calls that `inspect` was given earlier in the same process. */
  readonly related?: readonly { readonly label: string; readonly call: CallReport }[];
}

/** A rule of one's own. It sees calls as plain data, so that the model can change without breaking it. */
export interface CustomRule {
  readonly id: string;
  readonly severity: Severity;
  /** The driver functions whose calls it wants. Without this it gets every logged call, which is much slower. */
  readonly functions?: RegExp;
  /** Called in order of return, one process after another. */
  inspect(call: CallReport): Problem | undefined;
}

export function toRule(custom: CustomRule): Rule {
  const { id, severity, functions } = custom;
  if (rules.some((rule) => rule.id === id)) throw new CutraceError(`"${id}" is already the id of a built-in rule`);
  return {
    id,
    severity,
    summary: id,
    watch(checker) {
      const originals = new WeakMap<CallReport, Call>();
      return {
        allDomains: true,
        functions: functions && (({ domain, name }) => !domain.forwards && functions.test(name)),
        returned({ call }) {
          const described = checker.describer.describe(call);
          originals.set(described, call);
          const problem = custom.inspect(described);
          if (!problem) return;
          const related = problem.related?.map(({ label, call: earlier }) => {
            const original = originals.get(earlier);
            return original && ({ role: 'earlier', label, call: original } as const);
          });
          checker.report({ call, message: problem.message, hint: problem.hint ?? '', related });
        },
      };
    },
  };
}
