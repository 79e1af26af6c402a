// Real threads and real builds, recorded on the stand-in driver.
import test from 'ava';
import { diff } from '../../dist/diff/diff.js';
import { openTrace } from '../../dist/trace/open.js';
import { compile, record } from '../helpers/standin.js';
import { told } from './runs.js';

async function run(t, ...flags) {
  const { status, stderr, files } = await record(t, [compile(new URL('programs/pool.c', import.meta.url), { flags })]);
  t.is(status, 0, stderr);
  return openTrace(files);
}

/** A busy machine can hold any call up. */
const compare = (a, b) => diff(a, b, { only: ['result', 'calls'] });

test('runs of a thread pool are the same, also when it is optimised or stripped', async (t) => {
  const first = await run(t);
  for (const flags of [[], ['-O2'], ['-O2', '-g0'], ['-O2', '-s']]) {
    t.deepEqual(told(await compare(first, await run(t, ...flags))), [], flags.join(' '));
  }
});

test('one more call in one task is found', async (t) => {
  const { differences } = await compare(await run(t), await run(t, '-DPLANTED'));
  t.deepEqual(
    differences.map(({ message, count }) => [message, count]),
    [['cuStreamSynchronize is added in B', 1]],
  );
});
