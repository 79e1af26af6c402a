// Runs threads against a toy driver under a given schedule, and writes what they did as a trace.
//
// A thread is a generator. Entering a call, its taking effect and its return are three turns, between which any other
// thread may run. The toy hands out the address or handle that was given back last, so reuse is immediate.
import { buildTrace } from '../helpers/build-trace.js';

const TURN_NS = 1000;
const SLOT_BYTES = 0x10000;
const SLOTS = 4096;

/** Where the toy puts things. `stride` must be odd; it scatters the slots. */
export const plainLayout = { base: 0x7e00_0000_0000, stride: 1 };

class Supply {
  #free = [];
  #taken = 0;

  constructor(base, stride) {
    this.base = base;
    this.stride = stride;
  }

  take() {
    return this.#free.pop() ?? this.base + ((this.#taken++ * this.stride) % SLOTS) * SLOT_BYTES;
  }

  give(value) {
    this.#free.push(value);
  }
}

/** One thread's way into the toy driver. Its methods are generators, to be delegated to. */
class Caller {
  stack = [];

  constructor(world, number) {
    this.world = world;
    this.number = number;
  }

  /** `effect` runs at some instant within the call, and returns the outputs. */
  *call(name, args = {}, { effect, ...options } = {}) {
    const { world } = this;
    const record = { thread: this.number, name, args, options, start: world.now, context: this.stack.at(-1) ?? 0 };
    world.calls.push(record);
    yield;
    record.args = { ...args, ...effect?.() };
    yield;
    record.end = world.now;
    return record;
  }

  /** A call that gives out a value of this kind, as its parameter `output`. */
  *make(kind, name, output, args = {}) {
    const record = yield* this.call(name, args, { effect: () => ({ [output]: this.world.supply(kind).take() }) });
    return record.args[output];
  }

  /** A call that takes back the value of its parameter `input`. */
  *unmake(kind, name, input, args) {
    yield* this.call(name, args, { effect: () => this.world.supply(kind).give(args[input]) });
  }
}

class World {
  now = 0;
  calls = [];
  /** Whatever the threads hand to one another, under a lock that the trace does not show. */
  mailbox = [];
  #supplies = new Map();

  constructor(layout) {
    this.layout = layout;
    this.primary = this.supply('context').take();
  }

  supply(kind) {
    const { base, stride } = this.layout;
    const supplies = this.#supplies;
    if (!supplies.has(kind)) supplies.set(kind, new Supply(base + supplies.size * SLOTS * SLOT_BYTES, stride));
    return supplies.get(kind);
  }
}

/** `schedule` says, over and over, which of the unfinished threads has the next turn. Returns the calls by start. */
export function simulate(threads, schedule, layout = plainLayout) {
  const world = new World(layout);
  const running = threads.map((thread, number) => thread(new Caller(world, number)));
  for (let turn = 0; running.length > 0; turn++) {
    const chosen = schedule[turn % schedule.length] % running.length;
    world.now += TURN_NS;
    if (running[chosen].next().done) running.splice(chosen, 1);
  }
  return world.calls;
}

export function traceOf(calls) {
  const main = buildTrace({ properties: { 'driver.version': '580.178.04' }, devices: [{ memory: 2 ** 36 }] });
  const threads = [main];
  for (const [index, { thread, name, args, options, start, end, context }] of calls.entries()) {
    threads[thread] ??= main.thread();
    threads[thread].call(name, args, {
      site: `main.cu:${index + 1}`,
      ...options,
      at: start,
      duration: end - start,
      context,
    });
  }
  return main.trace();
}
