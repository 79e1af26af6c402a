/** Names allocations, contexts, streams and events by how and where they were made, in place of their addresses. */
import { groupBy } from '../../base/collections.js';
import { isAllocation, isContext, isStream, type MemoryView, type Resource } from '../../replay/model/view.js';
import type { Call } from '../../trace/call.js';
import { hashText, mix } from '../hash.js';
import type { ComparePolicy } from '../match/plan.js';
import type { Survey } from '../survey/survey.js';

export interface ObjectLabel {
  /** Its kind, and which function of the user's made it. */
  readonly loose: number;
  /** Also which line did, and its number among that line's objects. */
  readonly exact: number;
  /** The user's own code made it. What a library hands out of its pools differs from run to run. */
  readonly own: boolean;
}

export class ObjectLabels {
  /** By the index of the call that made the object. */
  private readonly ordinals = new Map<number, number>();
  /** By group id. */
  private readonly made: number[] = [];
  private readonly labels = new WeakMap<Resource, ObjectLabel>();

  /** The matched thread of the call that is being hashed. */
  thread = 0;
  /** How many of the objects from before the compared steps have been met, by thread and loose label. */
  private readonly met = new Map<number, number>();
  private places: Map<Resource, number> | undefined;

  constructor(
    private readonly survey: Survey,
    private readonly memory: MemoryView,
    private readonly policyOf: (call: Call) => ComparePolicy | undefined,
  ) {}

  /** Must see each call that makes something, in order. */
  count(call: Call, { group, numbered }: ComparePolicy): void {
    if (!numbered) return;
    const ordinal = (this.made[group.id] ?? 0) + 1;
    this.made[group.id] = ordinal;
    this.ordinals.set(call.index, ordinal);
  }

  labelOf(resource: Resource): ObjectLabel {
    let label = this.labels.get(resource);
    if (!label) {
      label = this.label(resource);
      this.labels.set(resource, label);
    }
    return label;
  }

  private label(resource: Resource): ObjectLabel {
    const nature = hashText(kindOfObject(resource));
    const { created, context } = resource;
    const isPrimary = isContext(resource) && resource.kind === 'primary';
    const policy = created && !isPrimary ? this.policyOf(created) : undefined;
    const home = isStream(resource) && context ? this.labelOf(context) : undefined;
    const [loose, exact] = [mix(nature, home?.loose ?? 0), mix(nature, home?.exact ?? 0)];
    const maker = isPrimary ? undefined : this.earlierMakerOf(resource);
    if (maker !== undefined) return this.labelEarlier(resource, mix(loose, hashText(maker)));
    if (!created || !policy || policy.variance) return { loose, exact, own: false };
    const { group } = policy;
    const ordinal = this.ordinals.get(created.index) ?? 0;
    if (!group.byLibrary)
      return { loose: mix(loose, group.functionHash), exact: mix(mix(exact, group.id), ordinal), own: true };
    return { loose, exact: isStream(resource) ? mix(exact, ordinal) : exact, own: false };
  }

  /** The user's functions that made an object outside the compared steps, if they did. */
  private earlierMakerOf({ created }: Resource): string | undefined {
    if (!created || this.survey.covers(created)) return undefined;
    const { byLibrary, path } = this.survey.callers.at(created.site);
    return byLibrary ? undefined : path.functions;
  }

  /**
   * A window does not tell how many objects a line has made. An allocation is numbered among those that its function made
   * and that were live as the steps began, and anything else by its first use.
   */
  private labelEarlier(resource: Resource, loose: number): ObjectLabel {
    if (isAllocation(resource)) {
      this.places ??= this.placeAllocations();
      return { loose, exact: mix(loose, this.places.get(resource) ?? -1), own: true };
    }
    const key = mix(loose, this.thread);
    const ordinal = (this.met.get(key) ?? 0) + 1;
    this.met.set(key, ordinal);
    return { loose, exact: mix(key, ordinal), own: true };
  }

  private placeAllocations(): Map<Resource, number> {
    const byAge = [...this.memory.live()].sort((a, b) => (a.created?.index ?? 0) - (b.created?.index ?? 0));
    const byMaker = groupBy(byAge, (allocation) => this.earlierMakerOf(allocation));
    return new Map(byMaker.flatMap((made) => made.map((allocation, place) => [allocation, place] as const)));
  }
}

function kindOfObject(resource: Resource): string {
  if (isContext(resource)) return `${resource.kind} context ${resource.device?.ordinal}`;
  return isAllocation(resource) || isStream(resource) ? resource.kind : resource.type;
}
