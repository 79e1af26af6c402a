// PyTorch's allocator: a stand-in for it, and the real libraries in the folders that CUTRACE_TEST_PYTORCH lists.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { Replay } from '../../dist/replay/replay.js';
import { arg, slotOf } from '../../dist/trace/call.js';
import { sourceProblem, sourceState } from '../../dist/trace/sources.js';
import { folderWith } from '../helpers/folder.js';
import { compile, standinFolder, start } from '../helpers/standin.js';
import { named, recorded } from './recording.js';

const source = (name) => new URL(`programs/c10/${name}`, import.meta.url);
const symbolsOf = (...args) => execFileSync('nm', args, { encoding: 'utf8', maxBuffer: 1 << 26 });

function standIn(flags = []) {
  const c10 = compile(source('c10.cpp'), { shared: true, link: [], flags: ['-Wl,-soname,libc10.so'] });
  const own = ['-Wl,-soname,libc10_cuda.so', c10, `-Wl,-rpath,${dirname(c10)}`, ...flags];
  return compile(source('c10_cuda.cpp'), { shared: true, link: ['runtime12'], flags: own });
}

/** `symbols` is the library as it was before any stripping. */
function commandFor(library, symbols = library) {
  const table = symbolsOf(symbols);
  const offsetOf = (method) =>
    new RegExp(`^(\\w+) . \\w+NativeCachingAllocator\\d+${method}E\\w+$`, 'm').exec(table)[1];
  const methods = ['init', 'raw_alloc_with_stream', 'raw_delete'].map(offsetOf);
  return [compile(source('allocator-user.cpp')), library, ...methods];
}

const valuesOf = (calls, ...names) => calls.map((call) => names.map((name) => arg(call, slotOf(call.fn, name))));

function checkWhole(t, { calls, process, processes }) {
  const [[side]] = valuesOf(named(calls, 'cuStreamCreate'), 'phStream');
  const blocks = named(calls, 'blockAlloc');
  // The tracker is attached at the first block, too late for that one.
  t.deepEqual(valuesOf(blocks, 'size', 'requested', 'stream', 'device', 'pool'), [
    [512, 0, 0, 0, 0],
    [1024, 600, 0, 0, 0],
    [5120, 5000, side, 0, 0],
  ]);
  t.deepEqual(valuesOf(named(calls, 'blockFree'), 'address', 'size', 'deferred'), [[blocks[2].args[0], 5120, 0]]);
  t.true(process.site(blocks[1].site).native[0].module.path.endsWith('libc10_cuda.so'));
  t.is(sourceState(process, 'blocks'), 'on');
  t.is(processes.length, 1, 'a forked child that only drops a block gets no file');

  const replay = new Replay(process);
  while (replay.next());
  const { blocks: model } = replay.model;
  t.like(model.latestFailure, { size: 2 ** 40, allocated: 1536, deviceFree: 12345, stream: { handle: side } });
  t.is(model.allocated[0], 1536);
  t.deepEqual(
    [...model.live()].map(({ stream }) => stream.kind),
    ['legacy', 'legacy'],
  );
}

test('each block is recorded with its stream, and the profiler hears what it would bare', async (t) => {
  const command = commandFor(standIn());
  const run = await recorded(t, command);
  checkWhole(t, run);
  t.regex(run.stdout, /^usage 64 64 0 0\n.*^failure .*^caught$/ms);
  t.is(run.stdout, (await start(command).finished).stdout);
});

test('a stripped library, or one with another layout, loses only the streams and says so', async (t) => {
  const stripped = join(folderWith(t), 'libc10_cuda.so');
  execFileSync('strip', ['-o', stripped, standIn()]);
  const cases = [
    [commandFor(stripped, standIn()), /streams are missing.*stripped/],
    [commandFor(standIn(['-DSHIFTED'])), /streams are missing.*not known/],
  ];
  for (const [command, problem] of cases) {
    const { calls, process } = await recorded(t, command);
    t.deepEqual(valuesOf(named(calls, 'blockAlloc'), 'size', 'requested', 'stream'), [
      [512, 0, 0],
      [1024, 0, 0],
      [5120, 0, 0],
    ]);
    t.deepEqual(valuesOf(named(calls, 'blockOutOfMemory'), 'allocated', 'deviceFree'), [[1536, 0]]);
    t.regex(sourceProblem(process, 'blocks'), problem);
  }
});

test('without the source, no block is recorded and the profiler still hears', async (t) => {
  const { calls, stdout } = await recorded(t, commandFor(standIn()), { env: { CUTRACE_WITHOUT: 'blocks' } });
  t.deepEqual(
    calls.filter(({ fn }) => fn.domain.name === 'allocator'),
    [],
  );
  t.regex(stdout, /^usage 5120 /m);
});

for (const folder of process.env.CUTRACE_TEST_PYTORCH?.split(':') ?? []) {
  test(`the allocator in ${folder} is recorded`, async (t) => {
    const library = join(folder, 'libc10_cuda.so');
    const own = readFileSync(source('c10-runtime.c'), 'utf8');
    const needed = [...symbolsOf('-D', library).matchAll(/ U (cuda\w+)@(libcudart\S+)/g)];
    const stubs = needed
      .filter(([, name]) => !own.includes(`${name}(`))
      .map(([, name]) => `int ${name}() { return 0; }`);
    const [[, , soname]] = needed;
    const flags = [`-Wl,-soname,${soname},--default-symver`];
    const runtime = join(folderWith(t), soname);
    copyFileSync(compile({ code: own + stubs.join('\n') }, { shared: true, flags }), runtime);
    const preload = (recorder) => [recorder, join(folder, 'libstdc++.so.6'), runtime].filter(existsSync);
    checkWhole(t, await recorded(t, commandFor(library), { preload, env: { LD_LIBRARY_PATH: standinFolder() } }));
  });
}
