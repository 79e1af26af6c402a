import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';
import { compile, record } from '../helpers/standin.js';
import { at, MS, outline, scenario } from './scenario.js';

const slow = (line, ms, options) => at(line, { duration: ms * MS, ...options });

test('a slow call with nothing pending is merely slow', async (t) => {
  const p = scenario();
  p.main.call('cuMemFree', { dptr: p.allocate() }, slow(10, 80));
  t.deepEqual(await p.alarms(), []);
});

test('pending work is no stall without the time to show for it', async (t) => {
  const p = scenario();
  const dptr = p.allocate();
  p.launch(p.stream(), 10);
  p.main.call('cuMemFree', { dptr }, slow(11, 0.1));
  t.deepEqual((await p.check()).findings, []);
});

test('a large copy takes long by its size', async (t) => {
  const p = scenario();
  const [srcDevice, hStream] = [p.allocate(2 ** 30), p.stream()];
  const download = (ByteCount, line) => {
    p.launch(hStream, 10);
    p.main.call('cuMemcpyDtoHAsync', { dstHost: 0x5000_0000, srcDevice, ByteCount, hStream }, slow(line, 150));
  };
  download(2 ** 30, 11);
  download(8, 12);
  t.deepEqual(await p.alarms(), ['pageable-async-copy@12 waited-for@10']);
});

test("waiting for one's own work, by a synchronise or a plain copy, is no stall", async (t) => {
  const p = scenario();
  const srcDevice = p.allocate();
  p.launch(p.stream(), 10);
  p.main.call('cuCtxSynchronize', {}, slow(11, 90));
  p.launch(0, 12);
  p.main.call('cuMemcpyDtoH', { dstHost: 0x5000_0000, srcDevice, ByteCount: 4 }, slow(13, 90));
  t.deepEqual(await p.alarms(), []);
});

test('a launch into a full queue is no stall', async (t) => {
  const p = scenario();
  for (let launch = 0; launch < 1100; launch++) p.launch(0, 10);
  p.launch(0, 10, { duration: 60 * MS });
  t.deepEqual(await p.alarms(), []);
});

test('a thread that was descheduled among kernels known to be short is no stall', async (t) => {
  const p = scenario();
  const hStream = p.stream();
  for (let step = 0; step < 30; step++) {
    const dptr = p.allocate();
    p.launch(hStream, 10);
    p.main.call('cuMemFree', { dptr }, slow(11, step === 25 ? 40 : 0.05));
  }
  t.deepEqual(await p.alarms(), []);
});

test('a small pending copy cannot explain a long wait', async (t) => {
  const p = scenario();
  const [dstDevice, srcHost, dptr] = [p.allocate(), p.pin(), p.allocate()];
  p.main.call('cuMemcpyHtoDAsync', { dstDevice, srcHost, ByteCount: 4096, hStream: p.stream() }, at(10));
  p.main.call('cuMemFree', { dptr }, slow(11, 50));
  t.deepEqual(await p.alarms(), []);
});

test('several launches that may be responsible are all candidates', async (t) => {
  const p = scenario();
  const dptr = p.allocate();
  p.launch(p.stream(), 10);
  p.launch(p.stream(), 11);
  p.main.call('cuMemFree', { dptr }, slow(12, 50));
  t.deepEqual(await p.alarms(), ['implicit-sync@12 candidate@10 candidate@11']);
});

test('stalls are grouped by line, ranked by time, and graded by the threshold', async (t) => {
  const p = scenario();
  const hStream = p.stream();
  for (const [line, ms] of [
    [20, 10],
    [20, 30],
    [21, 90],
    [22, 6],
  ]) {
    const dptr = p.allocate();
    p.launch(hStream, line - 10);
    p.main.call('cuMemFree', { dptr }, slow(line, ms));
  }
  const table = async (settings) =>
    (await p.check(settings)).findings.map(({ call, severity, count, stalledMs, worstMs }) =>
      [call.location.line, severity, count, Math.round(stalledMs), Math.round(worstMs)].join(' '),
    );
  t.deepEqual(await table(), ['21 warning 1 90 90', '20 warning 2 40 30', '22 note 1 6 6']);
  t.deepEqual(await table({ stallThresholdMs: 50 }), ['21 warning 1 90 90', '20 note 2 40 30', '22 note 1 6 6']);
  const [worst] = (await p.check()).findings;
  t.true(worst.shareOfRun > 0.6 && worst.shareOfRun < 0.7);
});

test('a chain leads through the blocked call to the kernel', async (t) => {
  const p = scenario();
  const [dptr, dropper, loader] = [p.allocate(), p.thread(), p.thread()];
  p.launch(p.stream(), 10);
  dropper.call('cuMemFree', { dptr }, slow(20, 100, { overlap: true }));
  loader.wait(10 * MS).call('cuMemAlloc', { bytesize: 256 }, slow(30, 90));
  t.deepEqual(await p.alarms(), [
    'cross-thread-stall@20 waited-for@10',
    'cross-thread-stall@30 blocked-by@20 waited-for@10',
  ]);
});

test('an explicit wait holds nobody up', async (t) => {
  const p = scenario();
  const [hStream, loader] = [p.stream(), p.thread()];
  p.launch(hStream, 10);
  p.main.call('cuStreamSynchronize', { hStream }, slow(11, 100, { overlap: true }));
  loader.wait(10 * MS).call('cuMemAlloc', { bytesize: 256 }, slow(30, 90));
  t.deepEqual(await p.alarms(), []);
});

test('waiting for the work of threads that have been joined is what was meant', async (t) => {
  const p = scenario();
  const worker = p.thread();
  p.launch(p.stream(), 10, { thread: worker });
  worker.exit();
  p.main.call('cuCtxSynchronize', {}, slow(11, 90));
  t.deepEqual(await p.alarms(), []);
});

test('slow calls that are not stalls are listed with the deciding excuse, if that is asked for', async (t) => {
  const expected = {
    'cases/clean-jit-per-query-no-stall': [
      '19 x3 this line is about as slow with nothing pending',
      '19 x1 no work that it waits for was pending',
    ],
    'cases/clean-worker-finishes-first-no-stall': ["19 x1 the other threads' work finished well before it returned"],
    'cases/clean-helper-prepares-inputs-no-stall': ["31 x3 the thread's own work can account for it"],
    'programs/torch_first_collective': [
      "9 x1 a library's load is slow by itself, and no work was submitted just before it",
    ],
    'cases/upload-without-stream-stalls': undefined,
  };
  for (const [name, lines] of Object.entries(expected)) {
    const trace = openTrace([`traces/${name}.cutrace`]);
    const { excused, ...rest } = await check(trace, { listExcuses: true });
    t.deepEqual(
      excused?.map(({ call, count, reason }) => `${call.location.line} x${count} ${reason}`),
      lines,
    );
    t.deepEqual(await check(trace), rest);
  }
});

test('a free of managed memory waits for another device; a plain free does not', async (t) => {
  const { files } = await record(t, compile(new URL('programs/managed-two-devices.c', import.meta.url)));
  const result = await check(openTrace(files));
  t.deepEqual(outline(result), ['implicit-sync@24 waited-for@20']);
  t.is(result.findings[0].related[0].call.context, 2);
});

test('the sync gate does not depend on timing, and covers only its range', async (t) => {
  const p = scenario();
  const [hStream, loader] = [p.stream(), p.thread()];
  const autograd = p.thread('pt_autograd_0');
  p.main.push('step 7', at(9));
  p.main.range('forward', () => p.main.call('cuStreamSynchronize', { hStream }, at(10)));
  p.main.call('cuMemFreeAsync', { dptr: p.main.call('cuMemAllocAsync', { bytesize: 64, hStream }).dptr, hStream });
  loader.call('cuCtxSynchronize', {}, at(20));
  autograd.call('cuMemFree', { dptr: p.allocate() }, at(30));
  p.main.pop();
  p.main.call('cuCtxSynchronize', {}, at(11));
  t.deepEqual(await p.alarms({ noSyncIn: ['step *'] }), ['forbidden-sync@10 began@9', 'forbidden-sync@30 began@9']);
  t.deepEqual(await p.alarms(), []);
  await t.throwsAsync(p.check({ noSyncIn: ['stpe'] }), { message: /no NVTX range "stpe"; it has "step 7", "forward"/ });
});
