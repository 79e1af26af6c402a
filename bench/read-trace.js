// How fast a trace is read and packed, beside JSON.parse on the same calls as one short line each.
//
//   node bench/read-trace.js [TRACE...]
//
// Without a trace it builds two: a training loop whose arguments repeat, and calls whose arguments never do.
// Figures are CPU time, the median of several interleaved rounds.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openTrace } from '../dist/trace/open.js';
import { packTrace } from '../dist/trace/pack.js';
import { buildTrace } from '../test/helpers/build-trace.js';

const CALLS = 1_000_000;
const JSON_LINES = 200_000;
const ROUNDS = 5;

function synthetic(distinctBuffers) {
  const main = buildTrace();
  const threads = [main, main.thread()];
  for (let step = 0; step < CALLS / 4; step++) {
    const thread = threads[(step >> 7) & 1].wait((step * 7919) % 3000);
    const buffer = 0x7e00_0000_0000 + (step % distinctBuffers) * 4096;
    const options = { site: `train.cu:${step % 300}`, duration: 2000 + ((step * 104_729) % 2000) };
    const launch = { ...options, kernel: `kernel${step % 50}`, pointers: [buffer, buffer + 512, buffer + 1024] };
    thread.call('cuLaunchKernel', { f: 0x5500_0000_0000 + (step % 50), gridDimX: 128, blockDimX: 256 }, launch);
    thread.call('cuMemcpyDtoDAsync', { dstDevice: buffer, srcDevice: buffer + 512, ByteCount: 512 }, options);
    thread.call('cuEventRecord', { hEvent: 0x5600_0000_0000 }, options);
    thread.call('cuStreamSynchronize', {}, options);
  }
  return main.raw();
}

function forEachCall(paths, visit) {
  let calls = 0;
  for (const process of openTrace(paths).processes) {
    const cursor = process.cursor();
    for (let entry = cursor.next(); entry; entry = cursor.next()) {
      if (entry.kind === 'call') visit(entry, calls++);
    }
  }
  return calls;
}

function jsonLines(paths) {
  const lines = [];
  forEachCall(paths, ({ fn, thread, start, end, result, args }, index) => {
    if (index < JSON_LINES) lines.push(JSON.stringify({ fn: fn.name, thread: thread.id, start, end, result, args }));
  });
  return lines;
}

/** `run` returns the number of calls that it handled. */
function nanosecondsPerCall(run) {
  const before = process.cpuUsage();
  const calls = run();
  const { user, system } = process.cpuUsage(before);
  return ((user + system) * 1000) / calls;
}

function measure(title, paths, folder) {
  const packed = join(folder, 'packed.cutrace');
  const { bytes, calls } = packTrace(openTrace(paths), packed);
  const lines = jsonLines(paths);
  const kept = [];
  const keep = (value, index) => {
    kept[index & 63] = value;
  };
  const contenders = {
    'JSON.parse': () => {
      for (let index = 0; index < lines.length; index++) keep(JSON.parse(lines[index]), index);
      return lines.length;
    },
    'read as given': () => forEachCall(paths, keep),
    'read packed': () => forEachCall([packed], keep),
    pack: () => packTrace(openTrace(paths), packed).calls,
  };
  const rounds = Array.from({ length: ROUNDS }, () => Object.values(contenders).map(nanosecondsPerCall));
  const median = (column) => rounds.map((round) => round[column]).sort((a, b) => a - b)[ROUNDS >> 1];
  console.log(`${title}: ${calls} calls, packed into ${bytes} bytes (${(bytes / calls).toFixed(1)} a call)`);
  Object.keys(contenders).forEach((name, column) => {
    const ratio = (median(column) / median(0)).toFixed(2);
    console.log(`  ${name.padEnd(14)} ${median(column).toFixed(0).padStart(6)} ns a call  ${ratio} of JSON.parse`);
  });
}

const folder = mkdtempSync(join(tmpdir(), 'cutrace-bench-'));
try {
  const given = process.argv.slice(2);
  for (const path of given) measure(path, [path], folder);
  if (given.length === 0) {
    measure('Repeating arguments, raw', synthetic(300), folder);
    measure('Distinct arguments, raw', synthetic(CALLS), folder);
  }
} finally {
  rmSync(folder, { recursive: true });
}
