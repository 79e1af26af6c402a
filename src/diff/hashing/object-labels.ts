/** Names allocations, contexts, streams and events by how and where they were made, in place of their addresses. */
import { isAllocation, isContext, isStream, type Resource } from '../../replay/model/view.js';
import type { Call } from '../../trace/call.js';
import { hashText, mix } from '../hash.js';
import type { Treatment } from '../match/plan.js';

export interface Label {
  /** What it is, and which function of the user's made it. */
  readonly loose: number;
  /** Also which line did, and the how-manyth it was. */
  readonly exact: number;
  /** The user's own code made it. What a library hands out of its pools differs from run to run. */
  readonly own: boolean;
}

export class Objects {
  /** By the index of the call that made the object. */
  private readonly ordinals = new Map<number, number>();
  /** By place id. */
  private readonly made: number[] = [];
  private readonly labels = new WeakMap<Resource, Label>();

  constructor(private readonly treatmentOf: (call: Call) => Treatment | undefined) {}

  /** Must see each call that makes something, in order. */
  count(call: Call, { place, numbered }: Treatment): void {
    if (!numbered) return;
    const ordinal = (this.made[place.id] ?? 0) + 1;
    this.made[place.id] = ordinal;
    this.ordinals.set(call.index, ordinal);
  }

  labelOf(resource: Resource): Label {
    let label = this.labels.get(resource);
    if (!label) {
      label = this.label(resource);
      this.labels.set(resource, label);
    }
    return label;
  }

  private label(resource: Resource): Label {
    const nature = hashText(natureOf(resource));
    const { created, context } = resource;
    const isPrimary = isContext(resource) && resource.kind === 'primary';
    const treatment = created && !isPrimary ? this.treatmentOf(created) : undefined;
    const home = isStream(resource) && context ? this.labelOf(context) : undefined;
    const [loose, exact] = [mix(nature, home?.loose ?? 0), mix(nature, home?.exact ?? 0)];
    if (!created || !treatment || treatment.slack) return { loose, exact, own: false };
    const { place } = treatment;
    const ordinal = this.ordinals.get(created.index) ?? 0;
    if (!place.byLibrary)
      return { loose: mix(loose, place.family), exact: mix(mix(exact, place.id), ordinal), own: true };
    return { loose, exact: isStream(resource) ? mix(exact, ordinal) : exact, own: false };
  }
}

function natureOf(resource: Resource): string {
  if (isContext(resource)) return `${resource.kind} context ${resource.device?.ordinal}`;
  return isAllocation(resource) || isStream(resource) ? resource.kind : resource.type;
}
