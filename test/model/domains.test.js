// A domain that the model does not follow, whose codes happen to be ones that mean much to CUDA.
import test from 'ava';
import { domainNamed } from '../../dist/api/domains.js';
import { check } from '../../dist/replay/check.js';
import { describeCalls } from '../../dist/report/show.js';
import { buildTrace } from '../helpers/build-trace.js';

/** The same trace, with calls of `name` moved to another domain. */
function moved({ processes: [process] }, name, domain) {
  const fn = process.functions.find((each) => each.name === name);
  Object.assign(fn, { name: 'meshSend', domain: domainNamed(domain), traits: {} });
  return { processes: [process] };
}

for (const code of [2, 4, 600, 700, 901]) {
  test(`another domain's result ${code} is a plain failure, and leaves CUDA's state alone`, async (t) => {
    const main = buildTrace();
    main.call('cuInit');
    main.call('cuCtxCreate', { dev: 0 });
    main.call('cuProfilerStart', {}, { result: code, site: 'a.cu:1' });
    main.call('cuMemFree', { dptr: main.call('cuMemAlloc', { bytesize: 64 }).dptr });
    const trace = moved(main.trace(), 'cuProfilerStart', 'mesh');
    const { findings, summary } = await check(trace);
    t.deepEqual(
      findings.map(({ rule, severity, message }) => [rule, severity, message]),
      [['api-error', 'warning', `meshSend fails with mesh result ${code}.`]],
    );
    t.like(summary, { divergences: 0, unmodelled: ['meshSend'] });
    t.like([...describeCalls(trace.processes[0])][2], { domain: 'mesh', function: 'meshSend' });
  });
}
