// Recordings from a real GPU.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { caseOf } from '../../bench/conformance/printed.js';
import { diff } from '../../dist/diff/diff.js';
import { openTrace } from '../../dist/trace/open.js';
import { told } from './runs.js';

const pathOf = (name) => fileURLToPath(new URL(`../../traces/${name}`, import.meta.url));
const compare = (a, b, options) => diff(openTrace([pathOf(a)]), openTrace([pathOf(b)]), options);
const tracesIn = (folder) => readdirSync(pathOf(folder)).filter((name) => name.endsWith('.cutrace'));

test('driver 595 accepts the cuMemFreeAsync of managed memory that 580 refuses', async (t) => {
  const pair = ['580', '595'].map((driver) => `drivers/free-managed-${driver}.cutrace`);
  const { environment, differences, summary } = await compare(...pair, { ignore: ['finding'] });
  t.regex(Object.values(environment[0]).join(' '), /^driver.version 580\.\S+ 595\./);
  t.is(differences.length, 1);
  t.like(differences[0], {
    kind: 'result',
    function: 'cuMemFreeAsync',
    a: { result: 'CUDA_ERROR_NOT_SUPPORTED' },
    b: { result: 'CUDA_SUCCESS' },
  });
  t.true(summary.sameKernelModule);
});

test('over the 70 cases on two drivers, results differ for the calls whose printed results do, and for no other', (t) => {
  const scorer = fileURLToPath(new URL('../../bench/diff-pairs.js', import.meta.url));
  const pair = ['580', '595'].map((driver) => pathOf(`conformance/results-${driver}.cutrace`));
  const { status, stdout } = spawnSync(process.execPath, [scorer, 'drivers', ...pair], { encoding: 'utf8' });
  t.is(stdout, '70 of 70 cases are right (0 more were cut short); 8 printed results differ\n');
  t.is(status, 0);
});

test('an abort during exit, on one driver only, is a difference', async (t) => {
  const [a, b] = ['580', '595'].map((driver) => {
    const { processes } = openTrace([pathOf(`conformance/results-${driver}.cutrace`)]);
    return { processes: processes.filter((process) => caseOf(process) === 'push_destroyed') };
  });
  const { differences } = await diff(a, b, { only: ['result'] });
  t.deepEqual(
    differences.map(({ message }) => message),
    ['the process exits in A, but ends without a normal exit in B'],
  );
});

for (const build of ['shared', 'stripped']) {
  test(`a correct program is the same in its ${build} build`, async (t) => {
    const others = new Set(tracesIn('cases'));
    const names = tracesIn(`cases/${build}`).filter((name) => others.has(name) && /^clean-|\.fixed\./.test(name));
    t.true(names.length > 0);
    for (const name of names) t.deepEqual(told(await compare(`cases/${name}`, `cases/${build}/${name}`)), [], name);
  });
}

test("a free that waits for another thread's kernel is a new finding, and now blocks", async (t) => {
  const name = 'cases/managed-free-waits-for-other-thread';
  const { differences } = await compare(`${name}.fixed.cutrace`, `${name}.cutrace`);
  t.deepEqual(
    differences.map(({ kind, rule, b }) => [kind, rule, b.via]),
    [
      ['finding', 'cross-thread-stall', 'cudaFree'],
      ['blocking', undefined, 'cudaFree'],
    ],
  );
});
