import test from 'ava';
import { openTrace } from '../../dist/trace/open.js';
import { buildTrace, callsOf } from '../helpers/build-trace.js';

test('kernels and texts beyond what is kept in memory are read from the file, early ones and late', (t) => {
  const main = buildTrace();
  const names = Array.from({ length: 300 }, (_, at) => Buffer.alloc(20_000, `${at * 7919}-`).toString('hex'));
  const order = [...names, names[299], names[0], names[250]];
  for (const name of order) main.range(name, () => main.call('cuLaunchKernel', {}, { kernel: name }));
  for (const paths of [main.raw(), [main.pack()]]) {
    const [process] = openTrace(paths).processes;
    t.true(callsOf(process).every(({ kernel, range }, at) => kernel.name === order[at] && range.name === order[at]));
    t.deepEqual(process.losses, []);
  }
});
