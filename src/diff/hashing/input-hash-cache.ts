import type { Resource, Step } from '../../replay/model/view.js';

/** The hash of the inputs of a site group's latest call. Loops repeat their calls, and equal ones share their arrays. */
export class InputHashCache {
  hash = 0;
  private step: Step | undefined = undefined;
  /** What the call's pointers and handles stood for. */
  private readonly objects: Resource[] = [];

  isValidFor({ call, stream, context }: Step): boolean {
    const { step } = this;
    if (!step || step.call.args !== call.args || step.call.items !== call.items) return false;
    if (step.call.fn !== call.fn || step.call.kernel !== call.kernel) return false;
    if (step.stream !== stream || step.context !== context) return false;
    for (const object of this.objects) if (object.ending) return false;
    return true;
  }

  reset(step: Step): void {
    this.step = step;
    this.objects.length = 0;
  }

  /** A value that stands for nothing now may do so at any time. */
  dependOn(object: Resource | undefined): void {
    if (object) this.objects.push(object);
    else this.step = undefined;
  }
}
