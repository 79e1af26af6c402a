import type { Rule } from './rule.js';
import { actor, capitalised, creation, destruction, endingVerb, nounOf, thing, upshot } from './words.js';

export const destroyedHandle: Rule = {
  id: 'destroyed-handle',
  severity: 'error',
  summary: 'A stream, event, module, graph or pool is used after it was destroyed',
  watch: (checker) => ({
    violated({ call }, violation) {
      if (violation.kind !== 'dead-handle' || !violation.resource.ending) return;
      const { resource } = violation;
      const ended = violation.resource.ending.of;
      const again = call.fn.name === violation.resource.ending.call.fn.name;
      const fate = `${ended === resource ? 'that' : `whose ${nounOf(ended)}`} was ${again ? 'already ' : ''}${endingVerb(resource)}`;
      checker.report({
        call,
        message: `${capitalised(actor(checker, call))} is given ${thing(resource)} ${fate}${upshot(call)}.`,
        hint: again
          ? `Give the ${nounOf(ended)} one owner: a wrapper that is copied destroys it once for each copy.`
          : `Keep the ${nounOf(ended)} until its last use, destructors included. A dead handle can crash the driver, or name another object by now.`,
        related: [destruction(resource), creation(resource)],
        about: [ended],
      });
    },
  }),
};
