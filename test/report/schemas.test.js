import { readFileSync } from 'node:fs';
import test from 'ava';
import { diff } from '../../dist/diff/diff.js';
import { check } from '../../dist/replay/check.js';
import { generateSchemas } from '../../scripts/schemas.js';
import { buildTrace } from '../helpers/build-trace.js';
import { assertSchema } from '../helpers/schemas.js';

/** A rank that frees twice and stalls on the way, and then hangs. */
function troubledRun({ driver, secondFree }) {
  const main = buildTrace({ rank: 0, properties: { 'driver.version': driver } });
  main.rename('trainer');
  main.call('cuInit');
  main.call('cuCtxCreate');
  main.push('step');
  const { dptr } = main.call('cuMemAlloc', { bytesize: 1024 }, { site: 'main.cu:1' });
  const shape = { gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 1, blockDimY: 1, blockDimZ: 1 };
  const launch = () => main.call('cuLaunchKernel', { f: 0x10, ...shape }, { kernel: 'spin', site: 'main.cu:2' });
  launch();
  main.call('cuMemFree', { dptr }, { duration: 100e6, site: 'main.cu:3' });
  main.call('cuMemFree', { dptr }, { result: secondFree, site: 'main.cu:4' });
  launch();
  main.call('cuCtxSynchronize', {}, { returns: false, site: 'main.cu:5' });
  main.wait(60e9).end('timeout');
  return main.trace();
}

const older = troubledRun({ driver: '580.1', secondFree: 'CUDA_ERROR_INVALID_VALUE' });
const newer = troubledRun({ driver: '595.1', secondFree: 'CUDA_ERROR_INVALID_CONTEXT' });
const asPrinted = (value) => JSON.parse(JSON.stringify(value));

test('the committed schemas are those that the types give', (t) => {
  for (const [file, generated] of Object.entries(generateSchemas())) {
    const committed = JSON.parse(readFileSync(`schemas/${file}`, 'utf8'));
    t.deepEqual(committed, generated, `${file} is out of date: npm run schemas`);
  }
});

test('a check with errors, stalls and a hang fits its schema', async (t) => {
  const result = asPrinted(await check(older));
  t.true(result.findings.some(({ stalledMs }) => stalledMs > 0));
  t.is(result.unfinished[0].pendingKernels.length, 1);
  assertSchema(t, 'check', result);
});

test('a diff fits its schema', async (t) => {
  const result = asPrinted(await diff(older, newer));
  t.true([result.environment, result.differences, result.divergence].every((part) => part.length > 0));
  assertSchema(t, 'diff', result);
});
