// A digest does not grow with the length of the run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import test from 'ava';
import { FACT_LIMIT } from '../../dist/digest/digest.js';
import { folderWith } from '../helpers/folder.js';
import { at, MS, scenario } from '../rules/scenario.js';
import { checkPaths, writeDigest } from './helpers.js';

const INVALID = { result: 'CUDA_ERROR_INVALID_VALUE' };

/** What a step of a long job does. Each has a new name, new addresses or a new stack in every step. */
const troubles = {
  'double-free': (p) => {
    const dptr = p.allocate();
    p.main.call('cuMemFree', { dptr }, at(2));
    p.main.call('cuMemFree', { dptr }, at(3, INVALID));
  },
  'api-error': (p, step) => {
    const site = ['main.cu:4 load', `<generated-${step}>.cu:${step + 1} caller`];
    p.main.call('cuMemAlloc', { bytesize: 0 }, { site, ...INVALID });
  },
  leak: (p) => [p.allocate(16 << 20, 5), p.launch(0, 6)],
  'implicit-sync': (p) => {
    const dptr = p.allocate();
    p.launch(0, 7);
    p.main.call('cuMemFree', { dptr }, at(8, { duration: 30 * MS }));
  },
  'forbidden-sync': (p, step) => {
    p.main.push(`step ${step}`);
    p.launch(0, 9);
    p.main.call('cuCtxSynchronize', {}, at(10, { duration: 30 * MS }));
    p.main.pop();
  },
};

async function digestOfRun(t, steps, step, options) {
  const p = scenario({ rank: 0 });
  for (let count = 0; count < steps; count++) step(p, count);
  p.launch(0, 20);
  p.main.call('cuCtxSynchronize', {}, at(21, { returns: false }));
  const trace = p.main.pack();
  const path = await writeDigest(trace, join(folderWith(t), 'run.cudigest'), options);
  return { trace, path, size: gunzipSync(readFileSync(path).subarray(12)).length };
}

for (const [rule, step] of Object.entries(troubles)) {
  test(`ten times the steps with ${rule} add only digits`, async (t) => {
    const options = { noSyncIn: rule === 'forbidden-sync' ? ['step *'] : [] };
    const [short, long] = [await digestOfRun(t, 300, step, options), await digestOfRun(t, 3000, step, options)];
    t.true((await checkPaths(long.path, options)).findings.some((finding) => finding.rule === rule));
    t.true(long.size < 1.05 * short.size, `${short.size} bytes became ${long.size}`);
  });
}

test('facts beyond the limit are a loss, which the trace makes good', async (t) => {
  const step = (p, count) => {
    const { pdptr } = p.main.call('cuIpcOpenMemHandle', { handle: count + 1, size: 1 << 20 }, at(2));
    p.main.call('cuIpcCloseMemHandle', { dptr: pdptr }, at(3));
  };
  const [full, long] = [await digestOfRun(t, FACT_LIMIT, step), await digestOfRun(t, 10 * FACT_LIMIT, step)];
  t.true(long.size < 1.05 * full.size, `${full.size} bytes became ${long.size}`);
  t.true((await checkPaths(full.path)).summary.complete);
  t.regex(
    (await checkPaths(long.path)).summary.losses.join(),
    /^the digest of rank 0.* keeps the last 1,024 of 10,240 facts for ipc-lifetime; add its trace to the check$/,
  );
  t.true((await checkPaths([long.path, long.trace])).summary.complete);
});
