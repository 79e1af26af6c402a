// Made-up jobs of several ranks, whose NCCL calls carry what the recorder would add to them.
//
//   const job = buildJob(3);
//   for (const { world } of job.ranks) world.allReduce(10, { count: 64 });
//   await job.check();
import { check } from '../../dist/replay/check.js';
import { at, outline, scenario } from '../rules/scenario.js';
import { buildTrace } from './build-trace.js';

export const FLOAT = 7;

/** One rank's side of a communicator. Each operation takes its source line, its arguments, and the options of `call`. */
class Communicator {
  #issued = new Map();

  constructor(program, comm, place) {
    Object.assign(this, { program, comm, place });
  }

  /** Counts operations that the trace lacks. Returns the channel's count. */
  advance(channel, count = 1) {
    this.#issued.set(channel, (this.#issued.get(channel) ?? 0) + count);
    return this.#issued.get(channel);
  }

  operate(name, channel, line, args, { thread = this.program.main, captured = false, ...options } = {}) {
    const { comm, place, program } = this;
    const sequence = captured ? 0 : this.advance(channel);
    const all = { datatype: FLOAT, stream: program.ncclStream, comm, ...place, sequence, ...args };
    return thread.call(name, all, at(line, options));
  }

  allReduce = (line, args, options) => this.operate('ncclAllReduce', 0, line, { count: 1024, ...args }, options);
  broadcast = (line, args, options) => this.operate('ncclBroadcast', 0, line, { count: 1024, ...args }, options);
  allGather = (line, args, options) => this.operate('ncclAllGather', 0, line, { sendcount: 1024, ...args }, options);
  send = (line, peer, args, options) =>
    this.operate('ncclSend', 1 + 2 * peer, line, { count: 1024, peer, ...args }, options);
  receive = (line, peer, args, options) =>
    this.operate('ncclRecv', 2 + 2 * peer, line, { count: 1024, peer, ...args }, options);

  /** `name` may also be ncclCommAbort or ncclCommFinalize. */
  destroy(line, options, name = 'ncclCommDestroy') {
    const { comm, place, program } = this;
    return program.main.call(name, { comm, ...place, sequence: this.advance(0, 0) }, at(line, options));
  }
}

/**
 * Each rank is a `scenario` with a `rank`, the communicator `world`, and a stream for NCCL. It exits with 0 unless told otherwise.
 * `options` are those of `buildTrace`, or a function from the rank to them.
 */
export function buildJob(size, options = {}) {
  const ranks = [];
  let identities = 0;
  /** Makes a communicator of these ranks, and returns their sides of it in the same order. */
  function communicator(members, line = 2, nranks = members.length) {
    const identity = ++identities;
    return members.map((member, rank) => {
      const place = { identity, rank, nranks };
      const { comm } = ranks[member].main.call('ncclCommInitRank', place, at(line));
      return new Communicator(ranks[member], comm, place);
    });
  }
  for (let rank = 0; rank < size; rank++) {
    const own = {
      rank,
      properties: { 'source.nccl': 'on' },
      ...(typeof options === 'function' ? options(rank) : options),
    };
    const program = scenario({}, rank === 0 ? buildTrace(own) : ranks[0].main.process(own));
    const ncclStream = program.stream();
    program.main.end('exit', { code: 0 });
    ranks.push({
      ...program,
      rank,
      ncclStream,
      sync: (line, rest) => program.main.call('cuStreamSynchronize', { hStream: ncclStream }, at(line, rest)),
    });
  }
  for (const [rank, world] of communicator([...ranks.keys()]).entries()) ranks[rank].world = world;
  const { main } = ranks[0];
  return {
    ranks,
    communicator,
    trace: () => main.trace(),
    check: (settings) => check(main.trace(), settings),
    alarms: async (settings) => outline(await check(main.trace(), settings)),
  };
}
