import type { HandleType } from '../../api/types.js';
import type { Call } from '../../trace/call.js';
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
export class Graveyard<T> {
  private readonly graves: T[] = [];
  private next = 0;

  /** Returns the one that must now be forgotten, if any. */
  bury(resource: T): T | undefined {
    const forgotten = this.graves[this.next];
    this.graves[this.next] = resource;
    this.next = (this.next + 1) % REMEMBERED;
    return forgotten;
  }
}

/** The latest generation behind each handle of one type. */
export class HandleTable<T extends Resource = Resource> {
  private readonly byHandle = new Map<number, T>();
  private readonly graveyard = new Graveyard<T>();
  private recent: T | undefined = undefined;

  get(handle: number): T | undefined {
    if (this.recent?.handle === handle) return this.recent;
    const found = this.byHandle.get(handle);
    if (found) this.recent = found;
    return found;
  }

  put(resource: T): void {
    this.byHandle.set(resource.handle, resource);
    this.recent = resource;
  }

  bury(resource: T): void {
    const forgotten = this.graveyard.bury(resource);
    if (forgotten && this.byHandle.get(forgotten.handle) === forgotten) this.forget(forgotten.handle);
  }

  forget(handle: number): void {
    this.byHandle.delete(handle);
    this.recent = undefined;
  }

  *live(): Iterable<T> {
    for (const resource of this.byHandle.values()) if (!resource.ending) yield resource;
  }
}
