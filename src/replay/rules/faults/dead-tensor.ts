/** A dead tensor's memory is still mapped, but may hold another's values: wild indexes, sizes or addresses. */
import { startsParameter } from '../../model/kernel-pointers.js';
import { isGone } from '../../model/view.js';
import { apiOf, nounIn, tensorName } from '../tensors/words.js';
import { link } from '../words.js';
import { type Clue, Weight } from './clue.js';

export const deadTensor: Clue = (checker) => {
  return ({ work, call }) => {
    const addresses = call.items.filter((_, index) => index % 2 === 1 && startsParameter(call, index - 1));
    const dead = addresses
      .map((address) => checker.model.blocks.at(address))
      .find((block) => block?.ending && isGone(block) && block.ending.call.start < work.call.start);
    if (!dead) return undefined;
    const api = apiOf(checker, dead);
    return {
      weight: Weight.badPointer,
      reason: `it was given ${tensorName(api, dead)} that had been dropped`,
      links: [link('destroyed', `that ${nounIn(api)} was dropped here`, dead.ending?.call)],
    };
  };
};
