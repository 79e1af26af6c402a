// Real dumps, and real recordings with them, of traces/dumps/faults.cu. Its 173rd launch goes wrong, in thread 37 of block 2.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { check, openTrace } from '../../dist/index.js';
import { ElfFile } from '../../dist/symbols/elf.js';
import { CoreFile } from '../../dist/symbols/gpu-dump/core-file.js';
import { fileWith, realDump, sectionsOf } from './dumps.js';

const pathOf = (name) => fileURLToPath(new URL(`../../traces/dumps/${name}`, import.meta.url));
const lineWith = (text) => readFileSync(pathOf('faults.cu'), 'utf8').split(text)[0].split('\n').length;
const findingsIn = async (name) => (await check(openTrace(pathOf(`${name}.cutrace`)))).findings;
const gridsIn = (t, bytes) => ElfFile.inspect(fileWith(t, bytes), (file) => new CoreFile(file).grids());

const dumps = {
  address: { exception: 14, thread: [32, 0, 0, 63, 0, 0], lines: ['// address', 'value = read_at'] },
  trap: { exception: 4, thread: [37, 0, 0], lines: ['__trap()'] },
  hang: { exception: 0, thread: [37, 0, 0], lines: ['// hang'] },
};
for (const [name, { lines, ...expected }] of Object.entries(dumps)) {
  test(`the ${name} dump gives the kernel, the thread and the lines`, (t) => {
    const [grid, ...others] = gridsIn(t, realDump(name));
    t.deepEqual(others, []);
    t.like(grid, {
      id: 173,
      kernel: '_Z5visitP5State',
      dimensions: [4, 1, 1, 64, 1, 1],
      block: [2, 0, 0],
      ...expected,
    });
    t.deepEqual(
      grid.source.map(({ line }) => line),
      lines.map(lineWith),
    );
  });
}

test('a dump whose code is damaged still gives the fault', (t) => {
  const bytes = realDump('address');
  for (const { name, offset, size } of sectionsOf(t, bytes)) {
    if (name.startsWith('.cudbg.relfimg')) bytes.fill(0xa5, offset + 16, offset + size);
  }
  t.like(gridsIn(t, bytes)[0], { id: 173, exception: 14, kernel: '', source: [] });
});

const named = {
  'address-threads': ['accessed an illegal address', '// address'],
  'address-transfers': ['accessed an illegal address', '// address'],
  'address-graph': ['accessed an illegal address', '// address'],
  'address-updated': ['accessed an illegal address', '// address'],
  'assert-line': ['failed an assertion', 'assert(kind'],
  'shared-line': ['accessed shared or local memory out of range', '// shared'],
  'hang-line': ['waiting for kernel visit', '// hang'],
};
for (const [name, [words, line]] of Object.entries(named)) {
  test(`${name}: the launch stands alone among those with its parameters`, async (t) => {
    const errors = (await findingsIn(name)).filter(({ severity }) => severity === 'error');
    const [{ message, candidateCount, related, sites }] = errors;
    t.deepEqual([errors.length, candidateCount], [1, 1]);
    t.true(message.includes(words));
    t.like(related[0].call, { ranges: ['173'], location: { line: lineWith('visit<<<') } });
    t.is(sites[0].location.line, lineWith(line));
  });
}

test("in a graph with branches, one branch's launches with the same parameters are all counted", async (t) => {
  const [{ message, candidateCount, related }] = await findingsIn('address-forked');
  t.is(candidateCount, 37);
  t.regex(message, /^Kernel visit at faults.cu:\d+ faulted, in one of its 37 launches/);
  t.is(related[0].role, 'candidate');
});

test('where the driver takes no dump, the finding says so', async (t) => {
  const [{ rule, hint }] = await findingsIn('address-off');
  t.is(rule, 'context-poisoned');
  t.regex(hint, /The driver will not take a GPU dump/);
});

test("findings have the real driver's messages, without its echo of the result", async (t) => {
  const logs = new Map((await findingsIn('refused')).map(({ call }) => [call.function, call.driverLog]));
  t.deepEqual(logs.get('cuMemcpyDtoD'), ['Copy is larger than memobj size, for destination operand']);
  t.is(logs.get('cuModuleLoadData').length, 2);
  t.true(logs.has('cuMemFree'));
  t.is(logs.get('cuMemFree'), undefined);
});
