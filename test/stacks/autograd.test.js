import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import test from 'ava';
import { check, diff, openTrace as open } from '../../dist/index.js';
import { stacksOf } from '../../dist/symbols/stacks.js';
import { openTrace } from '../../dist/trace/open.js';
import { packTrace } from '../../dist/trace/pack.js';
import { folderWith } from '../helpers/folder.js';
import { compile, sanitizers } from '../helpers/standin.js';
import { entriesOf, program, recordProbes } from './recording.js';

const source = program('backward.cpp');
// ThreadSanitizer does not see the reference counts by which the engine keeps a node alive.
const withEngine = sanitizers === 'thread' ? test.skip : test;

/** By number: the line and the node that the program's comments give. */
const expected = new Map(
  readFileSync(source, 'utf8')
    .split('\n')
    .flatMap((text, at) =>
      Array.from(text.split('  // ')[1]?.matchAll(/(\d+) (\w+)/g) ?? [], ([, number, node]) => [
        Number(number),
        `backward.cpp:${at + 1} ${node}`,
      ]),
    ),
);

/** Runs the program with its libraries installed. An engine that is linked to call itself directly is not followed. */
function run(t, { link = [], args = [], env } = {}) {
  const flags = ['-std=c++17', '-g0'];
  const engine = compile(program('torch_cpu.cpp'), {
    shared: true,
    flags: [...flags, '-Wl,-soname,libtorch_cpu.so', ...link],
  });
  const nodes = compile(program('torch_nodes.cpp'), { shared: true, flags: [...flags, '-Wl,-soname,libnodes.so'] });
  const installed = join(folderWith(t), 'site-packages');
  mkdirSync(installed);
  copyFileSync(engine, join(installed, 'libtorch_cpu.so'));
  copyFileSync(nodes, join(installed, 'libnodes.so'));
  const main = compile(source, { flags: ['-std=c++17', nodes, engine] });
  return recordProbes(t, [main, ...args], { env: { ...env, LD_LIBRARY_PATH: installed } });
}

function placesIn(process) {
  const stacks = stacksOf(process);
  const frees = entriesOf(process).filter((call) => call.fn?.name === 'cuMemFree');
  return frees.map(({ args, site }) => {
    const { file, line } = stacks.location(site);
    return [args[0], `${basename(file ?? '')}:${line} ${stacks.node(site) ?? 'none'}`];
  });
}

function checkPlaces(t, process, count) {
  const places = placesIn(process);
  t.is(places.length, count);
  t.deepEqual(
    places,
    places.map(([number]) => [number, expected.get(number)]),
  );
}

withEngine('a call in a backward pass has the line that asked for the pass, and its node', async (t) => {
  const { processes } = await run(t);
  checkPlaces(t, processes[0], 209);
  const packed = join(folderWith(t), 'packed.cutrace');
  packTrace({ processes }, packed);
  checkPlaces(t, openTrace([packed]).processes[0], 209);
});

withEngine('a pass keeps its line in a window that has dropped its start', async (t) => {
  const { processes } = await run(t, { args: ['long'], env: { CUTRACE_KEEP: '256K' } });
  t.truthy(processes[0].window);
  checkPlaces(t, processes[0], 1);
});

withEngine("findings keep their fingerprints, and runs stay equal, with and without the caller's line", async (t) => {
  const [followed, unfollowed] = await Promise.all([run(t), run(t, { link: ['-Wl,-Bsymbolic'] })]);
  t.not(placesIn(unfollowed.processes[0])[0][1], expected.get(1));
  const [a, b] = [unfollowed, followed].map(({ processes }) => open(processes[0].path));
  const [before, after] = await Promise.all([check(a), check(b)]);
  const fingerprints = ({ findings }) => findings.map(({ fingerprint }) => fingerprint).sort();
  t.deepEqual(fingerprints(after), fingerprints(before));
  t.true(after.findings.some(({ call }) => call.node === 'MulBackward0' && call.location.function === 'main'));
  t.deepEqual((await diff(a, b)).differences, []);
});

test('in a real recording, each launch has a Python line, and each backward pass its node', (t) => {
  const source = readFileSync('traces/programs/torch_backward.py', 'utf8').split('\n');
  const launches = [...open('traces/programs/torch_backward.cutrace').calls()].filter(({ kernel }) => kernel);
  t.deepEqual([...new Set(launches.map(({ location }) => location.file))], ['torch_backward.py']);
  const seen = new Set(launches.map(({ location, node }) => `${location.line} ${node}`));
  const marked = source.flatMap((text, at) =>
    text
      .split('# node: ')
      .slice(1)
      .map((node) => `${at + 1} ${node}`),
  );
  t.is(marked.length, 8);
  t.deepEqual(
    marked.filter((pair) => !seen.has(pair)),
    [],
  );
});
