import type { HandleType } from '../../api/types.js';
import type { Call } from '../../trace/call.js';
import { CACHE_SIZE, lineOf } from './cache.js';
import type { Context } from './contexts.js';

export type ResourceType = HandleType | 'memory' | 'reservation';

export interface Ending {
  readonly call: Call;
  /** What that call ended: the resource itself, or an owner that took it along. */
  readonly of: Resource;
}

/** One generation of something that CUDA hands out. Its handle or address may name another one later. */
export class Resource {
  ending: Ending | undefined = undefined;
  /** What it dies with: a context, a module, a library or a graph. */
  owner: Resource | undefined = undefined;
  owned: Set<Resource> | undefined = undefined;
  /** How many releases it takes to end it. */
  references = 1;
  /** How many launches the process had made when this was created: a measure of time that ignores idling. */
  age = 0;
  /** For a kernel, the contexts in which it has been launched. */
  launchedIn: readonly Context[] | undefined = undefined;
  /** Its place in a graveyard; -1 while it has none. */
  grave = -1;

  constructor(
    readonly type: ResourceType,
    /** For memory, its first address. */
    readonly handle: number,
    /** Undefined for one that a private path of the driver made unseen, and that the model adopted. */
    public created: Call | undefined,
    /** The context in which it was made, if it belongs to one. */
    readonly context: Context | undefined,
  ) {}

  /** It died because its context did. */
  get lostWithContext(): boolean {
    return this.ending !== undefined && this.ending.of !== this && this.ending.of.type === 'context';
  }
}

/** How many ended resources of one kind are remembered. A use of an older one counts as a use of something unknown. */
const REMEMBERED = 1 << 15;

/** A queue of the most recently ended resources. */
export class Graveyard<T extends Resource> {
  private readonly graves: (T | undefined)[] = [];
  private next = 0;

  /** Returns the one that must now be forgotten, if any. */
  bury(resource: T): T | undefined {
    const forgotten = this.graves[this.next];
    this.graves[this.next] = resource;
    resource.grave = this.next;
    this.next = (this.next + 1) % REMEMBERED;
    return forgotten;
  }

  /** Lets go of one that can no longer be looked up. Most are replaced at once, and keeping them is the collector's chief cost. */
  vacate(resource: T): void {
    if (resource.grave >= 0 && this.graves[resource.grave] === resource) this.graves[resource.grave] = undefined;
  }
}

/** The latest generation behind each handle of one type. */
export class HandleTable<T extends Resource = Resource> {
  private readonly byHandle = new Map<number, T>();
  private readonly graveyard = new Graveyard<T>();
  private readonly cached = new Array<T | undefined>(CACHE_SIZE).fill(undefined);

  get(handle: number): T | undefined {
    const cached = this.cached[lineOf(handle)];
    return cached && cached.handle === handle ? cached : this.find(handle);
  }

  put(resource: T): void {
    const replaced = this.get(resource.handle);
    if (replaced) this.graveyard.vacate(replaced);
    this.byHandle.set(resource.handle, resource);
    this.cached[lineOf(resource.handle)] = resource;
  }

  bury(resource: T): void {
    const forgotten = this.graveyard.bury(resource);
    if (!forgotten || this.get(forgotten.handle) !== forgotten) return;
    this.byHandle.delete(forgotten.handle);
    this.cached[lineOf(forgotten.handle)] = undefined;
  }

  private find(handle: number): T | undefined {
    const resource = this.byHandle.get(handle);
    if (resource) this.cached[lineOf(handle)] = resource;
    return resource;
  }

  *live(): Iterable<T> {
    for (const resource of this.byHandle.values()) if (!resource.ending) yield resource;
  }
}
