// The digests of a made-up training job of any size. One rank is replayed, and the others are copies of its digest with
// their own names and numbers.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { digestOf } from '../../dist/digest/digest.js';
import { encodeDigest } from '../../dist/digest/format.js';
import { MS, scenario } from '../../test/rules/scenario.js';

const ON_A_HOST = 8;
const STEPS = 200;
const ODD_STEP = 150;
const LAYERS = 12;
/** With these a digest is as large as it can be: one more would not fit its budget, and be cut short. */
const VARYING_LAYERS = 4;
const HEADER_BYTES = 12;
/** The line of the collective on which one rank differs. */
const ODD_LINE = 60;

/** Numbers that occur nowhere else in a digest, and what a rank has in their place. */
const blanks = {
  rank: [77_770_001, (rank) => rank],
  host: [77_770_002, (rank) => Math.floor(rank / ON_A_HOST)],
  onHost: [77_770_003, (rank) => rank % ON_A_HOST],
  size: [77_770_004, (_, size) => size],
  hosts: [77_770_005, (_, size) => size / ON_A_HOST],
  hostComm: [77_770_006, (rank) => 1e6 + Math.floor(rank / ON_A_HOST)],
  railComm: [77_770_007, (rank) => 2e6 + (rank % ON_A_HOST)],
  hostSize: [77_770_008, () => ON_A_HOST],
};
const blank = Object.fromEntries(Object.entries(blanks).map(([name, [number]]) => [name, number]));

/** As deep and as wordy as PyTorch's: 40 native frames, of which a line has 10 of its own, and 20 of Python. */
function stackAt(line) {
  const native = Array.from({ length: 40 }, (_, depth) => ({
    module: '/opt/venv/lib/python3.12/site-packages/torch/lib/libtorch_cuda.so',
    function: `c10::impl::wrap_kernel_functor_unboxed_<at::Tensor (at::Tensor const&, c10::SymInt), ${depth < 10 ? line : 0}>::call${depth}`,
    offset: 0x100000 + 0x1000 * depth + (depth < 10 ? line : 0),
  }));
  const python = Array.from(
    { length: 19 },
    (_, depth) => `/opt/venv/lib/python3.12/site-packages/torch/nn/modules/module.py:${1700 + depth} _call_impl`,
  );
  return { site: [...native, ...python, `/work/train.py:${line} step`] };
}

/** Each step has collectives within the host, across hosts and over the whole job. */
async function template(fault, isOdd) {
  const { rank, host, size } = blank;
  const env = {
    SLURM_JOB_ID: 1,
    SLURM_PROCID: rank,
    SLURM_STEP_NUM_TASKS: size,
    SLURM_NODEID: host,
    CUTRACE_JOB: rank,
  };
  const properties = Object.fromEntries(Object.entries(env).map(([name, value]) => [`env.${name}`, `${value}`]));
  const p = scenario({ id: `node${host}-${rank}`, rank, pid: blank.onHost, host: `node${host}`, properties });
  const stacks = Array.from({ length: 80 }, (_, line) => stackAt(line));
  const [buffer, stream] = [p.allocate(1 << 20), p.stream()];
  const [world, onHost, rail] = [
    { identity: 1, rank, nranks: size },
    { identity: blank.hostComm, rank: blank.onHost, nranks: blank.hostSize },
    { identity: blank.railComm, rank: host, nranks: blank.hosts },
  ].map((place) => {
    const { comm } = p.main.call('ncclCommInitRank', place, stacks[1]);
    let sequence = 0;
    return (line, count) => {
      const data = { sendbuff: buffer, recvbuff: buffer, count, datatype: 7 };
      p.main.call('ncclAllReduce', { ...data, comm, stream, ...place, sequence: ++sequence }, stacks[line]);
    };
  });
  for (let step = 0; step < STEPS; step++) {
    const isFaulty = step === ODD_STEP;
    for (let layer = 0; layer < LAYERS; layer++) {
      p.launch(stream, 0, stacks[20]);
      onHost(30 + (layer % 4), 4096);
      if (fault === 'varying' && layer < VARYING_LAYERS) world(50, 1000 + step * LAYERS + layer);
      if (layer % 3 === 0) rail(40 + (layer % 2), 65_536 + layer);
    }
    const lateMs = isOdd && fault === 'slow' ? 15 : 0;
    p.main.wait(lateMs * MS);
    if (!(isOdd && isFaulty) || fault === 'slow') world(ODD_LINE, 256);
    else if (fault === 'hang') world(ODD_LINE + 1, 1);
    else if (fault !== 'absent') world(ODD_LINE, 128);
    const hangs = isFaulty && (fault === 'hang' || fault === 'absent');
    if (!(hangs && isOdd && fault === 'absent')) {
      p.main.call(
        'cuStreamSynchronize',
        { hStream: stream },
        { ...stacks[70], duration: (20 - lateMs) * MS, returns: !hangs },
      );
    }
    if (hangs) {
      p.main.wait(600_000 * MS).end('abrupt', { signal: 'SIGTERM' });
      break;
    }
  }
  const digest = await digestOf(p.main.trace());
  const bytes = encodeDigest({
    ...digest,
    processes: digest.processes.map((process) => ({ ...process, path: `job.${rank}.cutrace` })),
  });
  return { header: bytes.subarray(0, HEADER_BYTES), body: gunzipSync(bytes.subarray(HEADER_BYTES)).toString() };
}

/** Writes one digest for each rank. Returns the odd rank, and the mean size of a digest. */
export async function writeJob(folder, size, fault) {
  const [usual, odd] = [await template(fault, false), await template(fault, true)];
  const oddRank = Math.floor(size * 0.7);
  const fills = new Map(Object.values(blanks));
  let bytes = 0;
  mkdirSync(folder);
  for (let rank = 0; rank < size; rank++) {
    const { header, body } = rank === oddRank ? odd : usual;
    const own = body.replace(/(?<!\d)7777000\d(?!\d)/g, (number) => fills.get(Number(number))(rank, size));
    const file = Buffer.concat([header, gzipSync(own)]);
    writeFileSync(join(folder, `job.${rank}.cudigest`), file);
    bytes += file.length;
  }
  return { oddRank, bytes: bytes / size };
}
