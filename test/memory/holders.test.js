// `stats --by memory` and the page's chart, on recordings from a real GPU.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import test from 'ava';
import { collectStats } from '../../dist/report/stats/stats.js';
import { openTrace } from '../../dist/trace/open.js';
import { cutrace } from '../cli/run.js';
import { callsOf } from '../helpers/build-trace.js';
import { report } from '../pictures/outputs.js';

const pathOf = (name) => `traces/memory/${name}.cutrace`;
const holdersOf = (name, holdersAt) => collectStats(openTrace([pathOf(name)]), { holdersAt }).processes[0].holders;

/** What PyTorch itself said at each of ten points of the run. Its snapshot has no line for a backward pass's blocks. */
const points = readFileSync('traces/memory/train.jsonl', 'utf8').trim().split('\n').map(JSON.parse);
const BACKWARD = readFileSync('traces/memory/train.py', 'utf8').split('\n').indexOf('    loss.backward()') + 1;

test("blocks agree with PyTorch's own figures, and lines with its snapshot, to the byte", (t) => {
  const calls = callsOf(openTrace([pathOf('train')]).processes[0]);
  t.is(points.length, 10);
  for (const { point, allocated, reserved, lines } of points) {
    const holders = holdersOf('train', calls.find(({ range }) => range?.name === point).index);
    t.deepEqual(holders.blocks, { allocated, reserved }, point);
    const blocks = holders.lines.filter(({ unit }) => unit === 'block');
    const byLine = blocks.map(({ location: { line }, bytes }) => [line === BACKWARD ? 'backward' : line, bytes]);
    t.deepEqual(Object.fromEntries(byLine), lines, point);
  }
});

test("the peak is PyTorch's max_memory_allocated, and the end is before Python clears up", (t) => {
  t.is(holdersOf('train', 'peak').blocks.allocated, points.at(-1).peak);
  t.is(holdersOf('train', 'end').blocks.allocated, points.at(-1).allocated);
});

test('a window still has the holders from before it', (t) => {
  t.like(holdersOf('creeps.keep', 'end').lines[0], { bytes: 400 << 20, count: 25, unit: 'block' });
});

test('a call from before a window is refused, since only a part of what was held then is in the trace', (t) => {
  const { message } = t.throws(() => holdersOf('creeps.keep', 3));
  const first = Number(/^call 3 is from outside the window.* inside it is (\d+)$/.exec(message)[1]);
  t.throws(() => holdersOf('creeps.keep', first - 1));
  t.like(holdersOf('creeps.keep', first).lines[0], { unit: 'block' });
});

test("an earlier release's trace of PyTorch is said to lack the blocks, and one without PyTorch is not", async (t) => {
  const outputOf = async (command, path) => (await cutrace([...command.split(' '), resolve(path)])).stdout;
  const old = 'traces/programs/torch_gate.inside.cutrace';
  t.regex(await outputOf('check', old), /^Not seen: the allocator's blocks \(recorded by an earlier release\)\.$/m);
  t.regex(await outputOf('stats --by memory', old), /^Not seen: PyTorch's blocks/m);
  t.notRegex(await outputOf('check', 'traces/released/shared.cutrace'), /Not seen/);
  t.notRegex(await outputOf('stats --by memory', pathOf('evaluate')), /Not seen/);
});

for (const [args, complaint] of [
  [['--at', 'end'], /--at needs --by memory/],
  [['--by', 'memory', '--at', 'soon'], /peak, end or a call's index/],
  [['--by', 'memory', '--at', '99999'], /there is no call 99999: .* has 1,066 calls/],
]) {
  test(`stats ${args.join(' ')} says what is wrong`, async (t) => {
    const { status, stderr } = await cutrace(['stats', resolve(pathOf('evaluate')), ...args]);
    t.is(status, 2);
    t.regex(stderr, complaint);
  });
}

test("the page's chart stacks the lines under what is reserved", async (t) => {
  const { html } = await report(t, [resolve(pathOf('evaluate'))]);
  const figure = /<figure class="holders">.*<\/figure>/s.exec(html)[0];
  t.regex(figure, /<\/i>evaluate\.py:14<\/th>.*?<td>624 MiB<\/td>/s);
  // A path gives each column's height from the top, and the outermost comes first.
  const paths = [...figure.matchAll(/ d="([^"]*)"/g)].map(([, path]) => path.match(/\d+(?=h1)/g).map(Number));
  t.true(paths.length > 3);
  t.is(Math.min(...paths[0]), 0);
  t.true(paths.slice(1).every((path, at) => path.every((top, column) => top >= paths[at][column])));
});
