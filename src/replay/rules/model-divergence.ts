import { driver } from '../../api/domains.js';
import { resultName } from '../../api/results.js';
import { predictedResults } from '../model/prediction.js';
import type { Step } from '../model/view.js';
import type { Draft, Rule } from './rule.js';

export const modelDivergence: Rule = {
  id: 'model-divergence',
  severity: 'note',
  summary: 'The driver did what the model had ruled out',
  needs: 'sinceStart',
  watch: (checker) => ({ diverged: (step) => checker.report(describe(step)) }),
};

function describe(step: Step): Draft {
  const { call, failed } = step;
  const expected = failed
    ? 'success'
    : predictedResults(step)
        .map((result) => resultName(driver, result))
        .join(' or ');
  return {
    call,
    message: `${call.fn.name} returned ${resultName(driver, call.result)}, where the model expected ${expected}.`,
    hint: 'The model follows what really happened, but findings that involve this call deserve a second look. `cutrace replay --at INDEX` shows what it believed.',
  };
}
