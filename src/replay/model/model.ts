import type { HandleType } from '../../api/types.js';
import type { Call } from '../../trace/call.js';
import type { ProcessTrace } from '../../trace/process.js';
import { Captures } from './capture.js';
import { CONTEXT_IS_DESTROYED, DEVICE_UNAVAILABLE } from './codes.js';
import { Context, Contexts, type Device } from './contexts.js';
import { type DriverTraits, traitsOf } from './drivers.js';
import { Graph, type GraphNode } from './graphs.js';
import { Allocation, Memory, type MemoryKind, Reservation } from './memory.js';
import { Event, Order, type Point, Stream, type Work, type WorkKind } from './order.js';
import { touch, type Use } from './races.js';
import { type Ending, HandleTable, Resource } from './resource.js';
import type { Change, Step } from './step.js';

/** Where the driver is in its life. `forked` is the child of a process that had initialised it. */
export type Phase = 'fresh' | 'initialising' | 'running' | 'forked' | 'shut-down';

/** Contexts have their own registry, and `handle` lumps together kinds whose values may collide. */
export type TrackedType = Exclude<HandleType, 'context' | 'greenContext' | 'handle'>;

/** What goes when its context does. Pools, physical memory, libraries and graphs do not. */
const diesWithContext: ReadonlySet<string> = new Set(['stream', 'event', 'module', 'array', 'mipmappedArray']);
const outlivesContext: ReadonlySet<MemoryKind> = new Set(['pool', 'graph', 'mapped']);

/** The state of CUDA in one process, and the operations on it that the calls of several families share. */
export class Model {
  phase: Phase = 'fresh';
  readonly contexts = new Contexts();
  readonly memory = new Memory();
  readonly order = new Order();
  readonly captures = new Captures();
  readonly handles = {
    stream: new HandleTable<Stream>(),
    event: new HandleTable<Event>(),
    graph: new HandleTable<Graph>(),
    graphExec: new HandleTable<Graph>(),
    graphNode: new HandleTable(),
    module: new HandleTable(),
    library: new HandleTable(),
    function: new HandleTable(),
    array: new HandleTable(),
    mipmappedArray: new HandleTable(),
    pool: new HandleTable(),
    physical: new HandleTable(),
  } satisfies Record<TrackedType, HandleTable>;
  /** Host functions that are enqueued and have not run, by address, oldest first. */
  readonly hostFunctions = new Map<number, Work[]>();
  readonly traits: DriverTraits;
  /** The first call that reported a sticky fault, on any device. */
  fault: Call | undefined = undefined;
  /** Of the calls that ended something, the last to return. */
  lastEnder: Call | undefined = undefined;

  constructor(
    readonly process: ProcessTrace,
    private readonly onEnded: (resource: Resource) => void,
  ) {
    this.traits = traitsOf(process.properties.get('driver.version'));
  }

  /** Registers a new handle, under `owner` or else under its context. */
  create<T extends Resource>(step: Step, resource: T, owner?: Resource): T {
    const table: HandleTable = this.handles[resource.type as TrackedType];
    const stale = table.get(resource.handle);
    stale?.owner?.owned?.delete(stale);
    table.put(resource);
    // Of what is made in a green context, only the streams go with it.
    const context = resource.type === 'stream' ? resource.context : resource.context?.root;
    return this.begin(step, resource, owner ?? (diesWithContext.has(resource.type) ? context : undefined));
  }

  /** Registers a handle of which nothing more is known than that it is valid, and perhaps that this call made it. */
  adopt(step: Step, type: TrackedType, handle: number, created: Call | undefined): Resource | undefined {
    const { context } = step;
    if (type === 'stream') {
      if (!context) return undefined;
      const stream = new Stream(handle, created, context, 'nonBlocking');
      stream.orderedUnseen = true;
      return this.create(step, stream);
    }
    // An adopted handle's context is a guess, which must not be held against the program.
    const home = created && diesWithContext.has(type) ? context : undefined;
    if (type === 'event') {
      const event = new Event(handle, created, home, undefined);
      event.recordedUnseen = true;
      return this.create(step, event);
    }
    if (type !== 'graph' && type !== 'graphExec') return this.create(step, new Resource(type, handle, created, home));
    const graph = new Graph(type, handle, created, home);
    graph.uncertain = true;
    return this.create(step, graph);
  }

  allocate(step: Step, kind: MemoryKind, base: number, size: number, owner?: Resource): Allocation {
    const context = (owner?.context ?? step.home)?.root;
    const allocation = new Allocation(kind, base, size, step.call, context);
    this.memory.add(allocation);
    if (context && kind !== 'global') context.used = true;
    return this.begin(step, allocation, owner ?? (outlivesContext.has(kind) ? undefined : context));
  }

  begin<T extends Resource>(step: Step, resource: T, owner?: Resource): T {
    resource.age = this.order.launches;
    step.subject = resource;
    step.changes?.push({ kind: 'created', resource });
    if (!owner) return resource;
    // The owner can have ended while this call ran.
    if (owner.ending) this.finish(resource, owner.ending, step.changes);
    else {
      resource.owner = owner;
      owner.owned ??= new Set();
      owner.owned.add(resource);
    }
    return resource;
  }

  /** Makes a resource end with this second owner, if its first has not ended it by then. */
  shareOwnership(resource: Resource, owner: Resource): void {
    owner.owned = (owner.owned ?? new Set()).add(resource);
  }

  /** Gives up one reference to a resource. The last one ends it, and all that it owns. */
  release(step: Step, resource: Resource): void {
    if (resource.ending || --resource.references > 0) return;
    resource.owner?.owned?.delete(resource);
    this.finish(resource, { call: step.call, of: resource }, step.changes);
  }

  /** Whether the resource has ended. If that was in another thread's call that is still running, the order is open. */
  isDead(step: Step, resource: Resource): boolean {
    const ender = resource.ending?.call;
    if (!ender) return false;
    if (ender.end > step.call.start && ender.thread !== step.call.thread) step.contended = true;
    return true;
  }

  /** States that the step needs this context, or names it. Returns whether it is alive. */
  checkContext(step: Step, context: Context, named: boolean): boolean {
    if (!this.isDead(step, context)) return true;
    // The handle of a primary context stays valid memory; that of any other has been freed.
    const outcome = named && context.kind !== 'primary' ? 'undefined' : [CONTEXT_IS_DESTROYED];
    step.violate({ kind: 'dead-context', context, named, outcome });
    return false;
  }

  checkFault(step: Step, device: Device | undefined): void {
    if (!this.fault) return;
    const fault = device?.fault;
    if (fault) step.violate({ kind: 'poisoned', fault, outcome: [fault.result, DEVICE_UNAVAILABLE] });
    else step.open = true;
  }

  /** Puts the step's work into its stream, or into the graph that the stream is capturing. */
  submit(step: Step, kind: WorkKind, uses: readonly Use[], children?: readonly GraphNode[]): void {
    const { stream, call } = step;
    if (!stream || stream.ending || step.failed) return;
    if (stream.capture) {
      stream.capture.add(stream, { kind, call, uses, children });
      step.changes?.push({ kind: 'captured', stream });
      return;
    }
    const work = this.order.submit(stream, kind, call);
    stream.context.root.used = true;
    step.work = work;
    step.changes?.push({ kind: 'submitted', work });
    for (const use of uses) touch(step, work, use);
  }

  complete(points: readonly Point[], changes: Change[] | undefined): void {
    for (const point of points) {
      if (point.sequence > point.stream.completed) changes?.push({ kind: 'completed', stream: point.stream });
      this.order.complete(point);
    }
  }

  private finish(resource: Resource, ending: Ending, changes: Change[] | undefined): void {
    resource.ending = ending;
    if (!this.lastEnder || this.lastEnder.end < ending.call.end) this.lastEnder = ending.call;
    changes?.push({ kind: 'ended', resource });
    if (resource instanceof Allocation) this.memory.bury(resource);
    else if (resource instanceof Reservation) this.memory.reservations.remove(resource);
    else if (resource instanceof Context) this.shutDown(resource, ending, changes);
    else (this.handles[resource.type as TrackedType] as HandleTable).bury(resource);
    if (resource instanceof Stream) this.retire(resource, ending.call);
    this.onEnded(resource);
    for (const owned of resource.owned ?? []) if (!owned.ending) this.finish(owned, ending, changes);
    resource.owned = undefined;
  }

  private shutDown(context: Context, ending: Ending, changes: Change[] | undefined): void {
    this.complete(this.order.endsOf(context), undefined);
    this.order.retire(context.legacy);
    for (const thread of this.contexts.threads.values()) {
      const stream = thread.perThreadStreams.get(context);
      if (stream) this.retire(stream, ending.call);
      thread.perThreadStreams.delete(context);
    }
    context.root.greens.delete(context);
    for (const green of context.greens) this.finish(green, ending, changes);
  }

  private retire(stream: Stream, call: Call): void {
    if (stream.capture?.origin === stream) this.captures.end(stream.capture, call);
    this.order.retire(stream);
  }
}
