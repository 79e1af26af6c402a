// The time and memory of diff, beside those of checking both traces.
//
//   node bench/diff.js [CALLS [PATTERN]]
//
// Builds a training loop of CALLS calls (10 million by default) on two threads, and the variants of it whose names match PATTERN.
// Building takes 1 GB of TMPDIR for each 10 million calls. Each command runs in
// a process of its own; figures are its CPU time and peak resident memory. Exits 1 if a report is not the expected one.

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildTrace } from '../test/helpers/build-trace.js';
import { timeCommand } from './check/command.js';

const CALLS = Number(process.argv[2] ?? 10_000_000);
const CHOSEN = new RegExp(process.argv[3] ?? '');
const CALLS_A_STEP = 100;
const STEPS = Math.floor(CALLS / CALLS_A_STEP);
const SCATTERED = Math.min(1000, STEPS);

/** `extra` says whether a step gets one more call, and `count` is how many calls diff must report. */
const variants = {
  'the same': { count: 0 },
  'one early insertion': { extra: (step) => step === 1, count: 1 },
  'one late insertion': { extra: (step) => step === STEPS - 1, count: 1 },
  [`${SCATTERED} scattered insertions`]: {
    extra: (step) => Math.floor(((step + 1) * SCATTERED) / STEPS) > Math.floor((step * SCATTERED) / STEPS),
    count: SCATTERED,
  },
  'every copy another size': { bytes: (step, at) => 1 + ((step * 32 + at) % 65_535), count: 32 * STEPS },
};

function build(path, base, { extra = () => false, bytes = () => 65_536 }) {
  const main = buildTrace();
  main.call('cuInit');
  main.call('cuCtxCreate', { pctx: base + 0x100 });
  const backward = main.thread();
  backward.call('cuCtxSetCurrent', { ctx: main.context }, { site: 'train.cu:1 backward' });
  const hStream = main.call('cuStreamCreate', { phStream: base + 0x200 }).phStream;
  const buffers = Array.from({ length: 33 }, (_, at) => {
    return main.call('cuMemAlloc', { bytesize: 1 << 16, dptr: base + ((at + 1) << 20) }, { site: 'train.cu:2' }).dptr;
  });
  const layers = Array.from({ length: 32 }, (_, at) => {
    const kernel = { name: `kernel${at}`, paramOffsets: [0, 8], paramSizes: [8, 8] };
    const [forward, back] = ['forward', 'backward'].map((name) => `train.cu:${10 + at} ${name}`);
    const pointers = buffers.slice(at, at + 2);
    return {
      pointers,
      copy: { site: forward },
      ahead: { site: forward, kernel, pointers },
      back: { site: back, kernel, pointers },
    };
  });
  const launch = {
    f: base + 0x300,
    gridDimX: 8,
    gridDimY: 1,
    gridDimZ: 1,
    blockDimX: 32,
    blockDimY: 1,
    blockDimZ: 1,
    hStream,
  };
  const hEvent = main.call('cuEventCreate', { phEvent: base + 0x400 }).phEvent;
  for (let step = 0; step < STEPS; step++) {
    for (const [at, { pointers, copy, ahead }] of layers.entries()) {
      main.call('cuLaunchKernel', launch, ahead);
      if (at === step % 32 && extra(step)) main.call('cuStreamSynchronize', { hStream }, { site: 'train.cu:60 step' });
      main.call(
        'cuMemcpyDtoDAsync',
        { dstDevice: pointers[1], srcDevice: pointers[0], ByteCount: bytes(step, at), hStream },
        copy,
      );
    }
    for (const { back } of layers) backward.call('cuLaunchKernel', launch, back);
    const { dptr } = main.call(
      'cuMemAllocAsync',
      { bytesize: 4096, hStream, dptr: base + (64 << 20) },
      { site: 'train.cu:50 step' },
    );
    main.call('cuMemFreeAsync', { dptr, hStream }, { site: 'train.cu:51 step' });
    main.call('cuEventRecord', { hEvent, hStream }, { site: 'train.cu:52 step' });
    main.call('cuStreamSynchronize', { hStream }, { site: 'train.cu:60 step' });
  }
  return main.pack(path);
}

const folder = mkdtempSync(join(tmpdir(), 'cutrace-bench-'));
try {
  const a = build(join(folder, 'a.cutrace'), 0x7e00_0000_0000, {});
  const checkingA = timeCommand(folder, 'check', a).seconds;
  for (const [name, variant] of Object.entries(variants).filter(([each]) => CHOSEN.test(each))) {
    const b = build(join(folder, 'b.cutrace'), 0x7d00_0000_0000, variant);
    const checking = checkingA + timeCommand(folder, 'check', b).seconds;
    const { seconds, mebibytes, result } = timeCommand(folder, 'diff', a, b);
    const count = result.differences.reduce((sum, each) => sum + each.count, 0);
    if (count !== variant.count) process.exitCode = 1;
    console.log(
      `${name.padEnd(26)} ${seconds.toFixed(1)} s, ${(seconds / checking).toFixed(2)} of checking both ` +
        `(${checking.toFixed(1)} s), ${mebibytes.toFixed(0)} MiB; ${count} calls differ, of ${variant.count} planted`,
    );
  }
} finally {
  rmSync(folder, { recursive: true });
}
