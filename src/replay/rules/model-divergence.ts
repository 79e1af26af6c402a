import { driver } from '../../api/domains.js';
import { resultName } from '../../api/results.js';
import type { Step } from '../model/step.js';
import type { Draft, Rule } from './rule.js';

export const modelDivergence: Rule = {
  id: 'model-divergence',
  severity: 'note',
  summary: 'The driver did what the model had ruled out',
  restsOnAbsence: true,
  watch: (scene) => ({ diverged: (step) => scene.report(describe(step)) }),
};

function describe({ call, failed, predictedResults }: Step): Draft {
  const expected = failed ? 'success' : predictedResults.map((result) => resultName(driver, result)).join(' or ');
  return {
    call,
    message: `${call.fn.name} returned ${resultName(driver, call.result)}, where the model expected ${expected}.`,
    hint: 'The model follows what really happened, but findings that involve this call deserve a second look. `cutrace replay --at INDEX` shows what it believed.',
  };
}
