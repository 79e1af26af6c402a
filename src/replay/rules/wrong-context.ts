import { isStream } from '../model/view.js';
import { Mistakes } from './mistakes.js';
import type { Rule } from './rule.js';
import { actor, capitalised, creation, isDefaultStream, link, nounOf, thing } from './words.js';

export const wrongContext: Rule = {
  id: 'wrong-context',
  severity: 'error',
  summary: 'A handle of one live context is used with another, where the driver refuses that',
  watch(checker) {
    const switches = new Mistakes<number | undefined>();
    return {
      violated({ call, thread }, violation) {
        if (violation.kind !== 'wrong-context') return;
        const { resource, beside } = violation;
        const [own, other] = [resource.context?.id, beside.context?.id];
        const implied = isDefaultStream(beside);
        const clash = implied ? `while context ${other} is current` : `with ${thing(beside)} of context ${other}`;
        const noun = nounOf(resource);
        const module = resource.owner?.type === 'module' ? resource.owner : undefined;
        checker.report({
          call,
          message: `${capitalised(actor(checker, call))} is given ${thing(resource)} of context ${own} ${clash}.`,
          hint: isStream(beside)
            ? `${implied ? `Make context ${own} current first` : `Use a stream of context ${own}`}, or keep one ${module ? 'module' : noun} for each context.`
            : 'Use two events of the same context.',
          related: [
            creation(module, 'its module was '),
            creation(resource, `the ${noun} was `),
            implied
              ? link('switched', `context ${other} became current here`, thread.lastSwitch)
              : creation(beside, `the ${isStream(beside) ? '' : 'other '}${nounOf(beside)} was `),
          ],
          // After one wrong switch, every handle of the former context is refused.
          about: [resource, switches.of(thread.lastSwitch ?? thread, own)],
        });
      },
    };
  },
};
