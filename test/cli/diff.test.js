import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import { buildTrace } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { assertSchema } from '../helpers/schemas.js';
import { cutrace, program } from './run.js';

const SOURCE = ['init();', 'allocate();', 'release();', 'release();', '  limit(stack);'].join('\n');

function limiting(version, result) {
  const { main } = program({ properties: { 'driver.version': version, 'kernelModule.version': '580.1' } });
  main.call('cuCtxSetLimit', {}, { site: 'main.cu:5 main', result });
  return main;
}

test('the same behaviour exits 0, and the verdict says what was not compared', async (t) => {
  const { status, stdout, stderr } = await cutrace(['diff', limiting('580.1').pack(), limiting('595.1').pack()]);
  t.is(status, 0, stderr);
  t.regex(stdout, /driver.version +580.1 +595.1/);
  t.regex(
    stdout.replaceAll('\n', ' '),
    /No differences.*Computed values, GPU time .* were not compared.*same kernel module/,
  );
});

test('a difference exits 1, with its source line and the divergence side by side', async (t) => {
  const cwd = folderWith(t, { 'main.cu': SOURCE });
  const paths = [limiting('580.1').pack(), limiting('595.1', 'CUDA_ERROR_NOT_SUPPORTED').pack()];
  const { status, stdout } = await cutrace(['diff', ...paths], { cwd });
  t.is(status, 1);
  t.regex(stdout, /result: cuCtxSetLimit succeeds in A.*\n +--> main.cu:5 in main.*\n +\| limit\(stack\);/);
  t.regex(stdout, /^! +main.cu:5 cuCtxSetLimit +\| +main.cu:5 cuCtxSetLimit NOT_SUPPORTED$/m);

  const json = await cutrace(['diff', '--format', 'json', ...paths]);
  t.is(json.status, 1);
  assertSchema(t, 'diff', JSON.parse(json.stdout));
  t.like(await cutrace(['diff', '--ignore', 'result,finding', ...paths]), { status: 0 });
});

test('many differences fit a screen, unless all are asked for', async (t) => {
  const { main } = program();
  for (let line = 10; line < 60; line++) main.call('cuCtxSynchronize', {}, { site: `main.cu:${line} main` });
  const paths = [program().main.pack(), main.pack()];
  const [brief, full] = await Promise.all([cutrace(['diff', ...paths]), cutrace(['diff', '--verbose', ...paths])]);
  t.true(brief.stdout.split('\n').length <= 40);
  t.regex(brief.stdout, /and 44 more/);
  t.is(full.stdout.match(/^calls: /gm).length, 50);
});

test('a file that was edited between the runs is quoted only for the later one', async (t) => {
  const cwd = folderWith(t, { 'main.cu': SOURCE });
  const [earlier, later] = [Date.now() - 60_000, Date.now() + 60_000];
  const quotes = async (epochOfCall, epochOfOther) => {
    const { main } = program({ epochMs: epochOfCall });
    main.call('cuCtxSetLimit', {}, { site: 'main.cu:5 main' });
    const { stdout } = await cutrace(['diff', main.pack(), program({ epochMs: epochOfOther }).main.pack()], { cwd });
    t.regex(stdout, /cuCtxSetLimit is missing from B/);
    return stdout.includes('limit(stack)');
  };
  t.deepEqual(await Promise.all([quotes(earlier, later), quotes(later, earlier)]), [false, true]);
});

test('a file that was edited between the runs is quoted in the page only for the later one', async (t) => {
  const cwd = folderWith(t, { 'main.cu': SOURCE });
  const quotes = async (sign) => {
    const [{ main }, other] = [sign, -sign].map((each) => program({ epochMs: Date.now() + each * 60_000 }));
    main.call('cuCtxSetLimit', {}, { site: 'main.cu:5 main' });
    const page = join(cwd, `page${sign}.html`);
    await cutrace(['report', main.pack(), other.main.pack(), '-o', page], { cwd });
    return readFileSync(page, 'utf8').includes('limit(stack)');
  };
  t.deepEqual(await Promise.all([-1, 1].map(quotes)), [false, true]);
});

test('two folders are several runs a side', async (t) => {
  const folders = [folderWith(t), folderWith(t)];
  for (const [side, folder] of folders.entries()) {
    for (const run of [0, 1]) program({ id: `${side}-${run}` }).main.pack(join(folder, `${run}.cutrace`));
  }
  const { status, stdout } = await cutrace(['diff', ...folders]);
  t.is(status, 0);
  t.regex(stdout, /first of 2 runs/);
});

test('an empty or incomplete trace cannot pass unless that is allowed', async (t) => {
  const whole = program().main.pack();
  for (const other of [buildTrace().pack(), program().main.lose().pack()]) {
    const { status, stderr } = await cutrace(['diff', whole, other]);
    t.is(status, 2);
    t.regex(stderr, /holds no CUDA calls|is incomplete/);
    t.like(await cutrace(['diff', '--allow-incomplete', whole, other]), { status: 0 });
  }
});

test('trouble gets one line and exits 2', async (t) => {
  const trace = program().main.pack();
  for (const args of [[trace], [trace, 'missing.cutrace'], ['--only', 'blokcing', trace, trace]]) {
    const { status, stdout, stderr } = await cutrace(['diff', ...args]);
    t.deepEqual([status, stdout, stderr.trim().split('\n').length], [2, '', 1], stderr);
  }
});
