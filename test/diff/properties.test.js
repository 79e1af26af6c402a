import assert from 'node:assert/strict';
import test from 'ava';
import fc from 'fast-check';
import { hunksOf } from '../../dist/diff/compare/align.js';
import { diff } from '../../dist/diff/diff.js';
import { HashLog, SpillStore } from '../../dist/diff/hashing/hash-log.js';
import { buildTrace } from '../helpers/build-trace.js';
import { launch, told } from './runs.js';

// The properties throw, rather than fail the test, so that a counterexample is shrunk and printed.
const SETTINGS = {
  includeErrorInReport: true,
  seed: Number(process.env.CUTRACE_TEST_SEED ?? 5),
  numRuns: Number(process.env.CUTRACE_TEST_RUNS ?? 40),
};
const BUFFERS = 3;
const LOOPS = ['main', 'loader', 'task'];

const operation = fc.record({
  kind: fc.constantFrom('launch', 'copy', 'memset', 'scratch', 'wait', 'poll'),
  buffer: fc.nat(BUFFERS - 1),
  size: fc.integer({ min: 1, max: 4 }),
  varies: fc.boolean(),
});
const loop = fc.record({
  turns: fc.integer({ min: 1, max: 12 }),
  body: fc.array(operation, { minLength: 1, maxLength: 6 }),
});
const programs = fc.record({ main: loop, loader: loop, task: loop });

/** All that may differ between two runs of a program. */
const circumstances = fc.record({
  luck: fc.integer({ min: 1, max: 2 ** 30 }),
  movedLines: fc.nat(3),
  workers: fc.integer({ min: 2, max: 4 }),
});

const plants = fc.record({
  change: fc.constantFrom('insert', 'repeat', 'remove', 'argument', 'result'),
  loop: fc.constantFrom(...LOOPS),
  turn: fc.nat(),
  at: fc.nat(),
});

/** Gives a number below its argument. */
function randomFrom(seed) {
  let state = seed;
  return (limit) => {
    state = (state * 48_271) % 2_147_483_647;
    return state % limit;
  };
}

/** One run: a main thread and a loader with a loop each, and a pool that shares the turns of a third. */
class Run {
  /** The line and the index of the planted call, or of the call that is planted in another run. */
  target = undefined;

  constructor(program, { luck, movedLines, workers }, plant, isPlanted = false) {
    Object.assign(this, { program, movedLines, plant, isPlanted, random: randomFrom(luck), main: buildTrace() });
    this.nextAddress = 0x7000_0000_0000 + this.random(1 << 20) * 0x20_0000;
    const { main } = this;
    main.call('cuInit', {}, this.site('setUp', 1));
    main.call('cuCtxCreate', { pctx: this.address() }, this.site('setUp', 2));
    this.buffers = Array.from({ length: BUFFERS }, (_, at) => this.allocate(main, 1 << 16, this.site('setUp', 3 + at)));
    const [tasks, own] = [this.turns('task'), (name) => this.turns(name)];
    const threads = [this.work(main, 'main', own('main')), this.work(main.thread(), 'loader', own('loader'))];
    for (let worker = 0; worker < workers; worker++) threads.push(this.work(main.thread(), 'task', tasks));
    while (threads.length > 0) {
      const chosen = this.random(threads.length);
      if (threads[chosen].next().done) threads.splice(chosen, 1);
    }
    for (const dptr of this.buffers) main.call('cuMemFree', { dptr }, this.site('setUp', 9));
    this.trace = main.trace();
  }

  turns(name) {
    return Array.from({ length: this.program[name].turns }, (_, turn) => turn);
  }

  site(name, line) {
    return { site: `${name}.cu:${line + this.movedLines} ${name}` };
  }

  address() {
    this.nextAddress += (1 + this.random(4)) << 16;
    return this.nextAddress;
  }

  allocate(thread, bytesize, options) {
    return thread.call('cuMemAlloc', { bytesize, dptr: this.address() }, options).dptr;
  }

  *work(thread, name, turns) {
    thread.call('cuCtxSetCurrent', { ctx: this.main.context }, this.site(name, 1));
    const hStream = thread.call('cuStreamCreate', { phStream: this.address() }, this.site(name, 2)).phStream;
    for (yield; turns.length > 0; yield) {
      const turn = turns.shift();
      launch(thread, 'begin', { ...this.site(name, 5), args: { hStream, gridDimY: 1 + turn } });
      for (const [at, operation] of this.program[name].body.entries()) {
        this.perform({ thread, hStream, name, turn, at }, operation);
        yield;
      }
    }
    thread.call('cuStreamDestroy', { hStream }, this.site(name, 90));
  }

  perform({ thread, hStream, name, turn, at }, operation) {
    const { plant, program } = this;
    const line = 10 + 10 * at;
    const call = (change) => this.call(thread, hStream, { ...operation, turn }, this.site(name, line), change);
    const { turns, body } = program[name];
    if (plant?.loop !== name || plant.turn % turns !== turn || plant.at % body.length !== at) return call();
    const change = this.isPlanted ? plant.change : undefined;
    if (change === 'repeat') call();
    const inserted = change === 'insert' && thread.call('cuMemsetD32Async', { hStream }, this.site(name, line - 1));
    const made = change !== 'remove' && call(change);
    this.target = { line: line + this.movedLines - (inserted ? 1 : 0), index: (inserted || made)?.index };
    return made;
  }

  call(thread, hStream, { kind, buffer, size, varies, turn }, site, change) {
    const amount = 16 * (size + (varies ? turn : 0)) + (change === 'argument' ? 1 : 0);
    const options = { ...site, result: change === 'result' ? 'CUDA_ERROR_UNKNOWN' : 0 };
    const [dstDevice, srcDevice] = [this.buffers[buffer], this.buffers[(buffer + 1) % BUFFERS]];
    switch (kind) {
      case 'launch':
        return launch(thread, `kernel${size}`, {
          ...options,
          args: { hStream, gridDimX: amount },
          pointers: [dstDevice],
        });
      case 'copy':
        return thread.call('cuMemcpyDtoDAsync', { dstDevice, srcDevice, ByteCount: amount, hStream }, options);
      case 'memset':
        return thread.call('cuMemsetD8Async', { dstDevice, N: amount, hStream }, options);
      case 'wait':
        return thread.call('cuStreamSynchronize', { hStream }, options);
      case 'scratch':
        return thread.call('cuMemFree', { dptr: this.allocate(thread, amount, site) }, site);
      default:
        for (let polls = this.random(3); polls > 0; polls--) {
          thread.call(
            'cuStreamQuery',
            { hStream },
            { ...site, result: 'CUDA_ERROR_NOT_READY', repeats: this.random(99) },
          );
        }
        return thread.call('cuStreamQuery', { hStream }, site);
    }
  }
}

/** The threads of these programs race for their buffers, and so have findings that depend on the schedule. */
const compare = (a, b) => diff(a.trace, b.trace, { ignore: ['finding'] });

test('a program equals itself at other addresses and lines, with its threads scheduled otherwise', async (t) => {
  const holds = async (program, first, second) =>
    assert.deepEqual(told(await compare(new Run(program, first), new Run(program, second))), []);
  await t.notThrowsAsync(fc.assert(fc.asyncProperty(programs, circumstances, circumstances, holds), SETTINGS));
});

function canBePlanted(program, { change, loop, at }) {
  const { body } = program[loop];
  const { kind } = body[at % body.length];
  const hasAmount = ['launch', 'copy', 'memset'].includes(kind);
  return change === 'insert' || hasAmount || (kind === 'wait' && change !== 'argument');
}

test('a single planted change is found, and nothing else', async (t) => {
  const holds = async (program, first, second, plant) => {
    fc.pre(canBePlanted(program, plant));
    const [a, b] = [new Run(program, first, plant), new Run(program, second, plant, true)];
    const { differences } = await compare(a, b);
    const expected = { kind: plant.change === 'result' ? 'result' : 'calls', count: 1 };
    assert.deepEqual(
      differences.map(({ kind, count }) => ({ kind, count })),
      [expected],
      told({ differences }).join('\n'),
    );

    const [call, { target }] = plant.change === 'remove' ? [differences[0].a, a] : [differences[0].b, b];
    const { body } = program[plant.loop];
    const { kind } = body[plant.at % body.length];
    assert.equal(call.location.function, plant.loop);
    // Of several calls that are alike, any may be said to be the one that came or went.
    const hasTwins = body.filter((other) => other.kind === kind).length > 1;
    const isUnique = !['repeat', 'remove'].includes(plant.change);
    if (isUnique || !hasTwins) assert.equal(call.location.line, target.line);
    if (isUnique) assert.equal(call.index, target.index);
  };
  await t.notThrowsAsync(fc.assert(fc.asyncProperty(programs, circumstances, circumstances, plants, holds), SETTINGS));
});

function sequenceOf(tokens) {
  return { length: tokens.length, token: (position) => tokens[position] };
}

test('what lies outside the hunks is equal', (t) => {
  const tokens = fc.array(fc.nat(2), { maxLength: 80, size: 'max' });
  const holds = (a, b) => {
    const hunks = [...hunksOf(sequenceOf(a), sequenceOf(b))];
    const outside = (all, side) =>
      all.filter((_, at) => !hunks.some((hunk) => at >= hunk[side].from && at < hunk[side].to));
    assert.deepEqual(outside(a, 'a'), outside(b, 'b'));
  };
  t.notThrows(() => fc.assert(fc.property(tokens, tokens, holds), { ...SETTINGS, numRuns: 300 }));
});

test('scattered insertions are a hunk each', (t) => {
  const a = Array.from({ length: 20_000 }, (_, at) => at % 7);
  const b = a.flatMap((token, at) => (at % 20 === 3 ? [100, token] : [token]));
  const hunks = [...hunksOf(sequenceOf(a), sequenceOf(b))];
  t.is(hunks.length, 1000);
  t.true(hunks.every((hunk) => hunk.a.to === hunk.a.from && b.slice(hunk.b.from, hunk.b.to).join() === '100'));
});

test('a hash log gives back what it was given, from memory and from its file', (t) => {
  const store = new SpillStore(100_000);
  t.teardown(() => store.close());
  const logs = [new HashLog(store), new HashLog(store)];
  for (let at = 0; at < 100_001; at++) logs[at % 2].push(at, -at, at % 5, 2 ** 31 + at);
  const random = randomFrom(1);
  for (const at of [0, 8191, 8192, 100_000, ...Array.from({ length: 50 }, () => random(100_001))]) {
    const [log, position] = [logs[at % 2], at >> 1];
    const words = [log.inputHash(position), log.outcome(position), log.callSite(position), log.index(position)];
    t.deepEqual(words, [at, 0 - at, at % 5, 2 ** 31 + at]);
  }
});
