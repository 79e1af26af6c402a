/**
 * A kernel that is still given a dead tensor's address after another tensor has taken the block. That looks like a launch
 * on the new tensor, so it counts only where the site has been given one tensor alone, and the new one does not stand in
 * for that.
 */
import type { Call } from '../../../trace/call.js';
import { lineKeyOf } from '../../describe.js';
import { startsParameter } from '../../model/kernel-pointers.js';
import { type Allocation, isBlock, isGone, type Work } from '../../model/view.js';
import type { Checker } from '../rule.js';
import { isByOperator, reportDeadTensor } from './dead.js';

/** Fewer launches do not show that the address is a lasting one. */
const LEAST_LAUNCHES = 2;

interface Steady {
  readonly address: number;
  readonly tensor: Allocation;
  launches: number;
}

const sizeOf = (tensor: Allocation): number => (isBlock(tensor) ? tensor.requested : tensor.size);

export class KeptAddresses {
  /** By site, and by offset among the parameters. Null for a site of PyTorch's own, or one that began with no tensor. */
  private readonly sites: (Map<number, Steady> | null | undefined)[] = [];

  constructor(private readonly checker: Checker) {}

  launched(call: Call, work: Work): void {
    const known = this.sites[call.site];
    if (known === null) return;
    if (!known) {
      this.sites[call.site] = this.begin(call);
      return;
    }
    for (const [offset, steady] of known) {
      const { address, tensor } = steady;
      const isKept = call.items.some((item, at) => at % 2 === 0 && item === offset && call.items[at + 1] === address);
      if (isKept && !tensor.ending) {
        steady.launches++;
        continue;
      }
      known.delete(offset);
      if (isKept && steady.launches >= LEAST_LAUNCHES && isGone(tensor) && this.isStranger(steady))
        reportDeadTensor(this.checker, call, work, { tensor, address, use: 'argument' });
    }
  }

  private begin(call: Call): Map<number, Steady> | null {
    const found = new Map<number, Steady>();
    for (let index = 0; index + 1 < call.items.length; index += 2) {
      const address = call.items[index + 1] as number;
      const tensor = startsParameter(call, index) && this.tensorAt(address);
      if (tensor) found.set(call.items[index] as number, { address, tensor, launches: 1 });
    }
    return found.size > 0 && !isByOperator(this.checker, call) ? found : null;
  }

  /**
   * Whether another line made the block's holder, and the dead tensor has a replacement elsewhere. Without one, the program
   * may just have gone on to its next tensor, unless that begins at another address.
   */
  private isStranger({ address, tensor }: Steady): boolean {
    const { model, describer } = this.checker;
    const lineOf = (call: Call | undefined) => lineKeyOf(describer.stacks.location(call?.site ?? 0));
    const [holder, droppedAt] = [this.tensorAt(address), lineOf(tensor.ending?.call)];
    if (!holder || [lineOf(tensor.created), droppedAt].includes(lineOf(holder.created))) return false;
    if (holder.handle !== tensor.handle) return true;
    const fits = (each: Allocation) => sizeOf(holder) !== sizeOf(tensor) || sizeOf(each) === sizeOf(tensor);
    const live = isBlock(tensor) ? model.blocks.live() : model.memory.live();
    return [...live].some((each) => fits(each) && lineOf(each.created) === droppedAt);
  }

  private tensorAt(address: number): Allocation | undefined {
    const { blocks, memory } = this.checker.model;
    const found = blocks.liveAt(address) ?? memory.liveAt(address);
    return found?.isTensor ? found : undefined;
  }
}
