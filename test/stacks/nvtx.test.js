/** Runs with a small client of our own, and with NVIDIA's headers too where CUDA_HOME or /usr/local/cuda has them. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { compile, record, start } from '../helpers/standin.js';
import { entriesOf, program, recordProbes } from './recording.js';

const clients = {
  lite: fileURLToPath(program('nvtx-lite')),
  toolkit: join(process.env.CUDA_HOME ?? '/usr/local/cuda', 'include'),
};
const profiler = (...flags) => compile(program('profiler.c'), { shared: true, link: [], flags });

function storyOf({ processes }) {
  const words = entriesOf(processes[0]).map((entry) => {
    if (entry.kind === 'rangeBegin') return `${entry.pushed ? 'push' : 'start'} ${entry.range.name}`;
    if (entry.kind === 'rangeEnd') return `${entry.pushed ? 'pop' : 'end'} ${entry.range.name}`;
    return entry.fn?.name === 'cuMemFree' ? 'call' : undefined;
  });
  return words.filter(Boolean);
}

const FORMS = [
  ...['call', 'push narrow', 'push 宽 🚀', 'push attributes', 'call', 'pop attributes', 'pop 宽 🚀', 'pop narrow'],
  ...['push registered', 'push enregistré', 'pop registered', 'pop enregistré'],
  ...['start a', 'start w', 'start ex', 'start domain', 'end w', 'end a', 'end domain', 'end ex'],
];

for (const [client, include] of Object.entries(clients)) {
  const check = (title, body) =>
    (existsSync(join(include, 'nvtx3/nvToolsExtPayload.h')) ? test : test.skip)(`${client}: ${title}`, (t) =>
      body(t, compile(program('ranges.c'), { flags: ['-isystem', include] })),
    );
  const printedBare = async (command, options) => (await start(command, options).finished).stdout.trim().split('\n');

  check('records every form of range, and push and pop return what they do bare', async (t, ranges) => {
    const recording = await recordProbes(t, [ranges, 'forms']);
    t.deepEqual(storyOf(recording), FORMS);
    t.deepEqual(recording.printed, await printedBare([ranges, 'forms']));
    const { site } = recording.probes.get(2).call.range;
    t.is(recording.processes[0].site(site).native[0].module.path, ranges);
  });

  for (const [use, variable] of [
    ['forms', 'NVTX_INJECTION64_PATH'],
    ['late_profiler', 'PROFILER'],
  ]) {
    check(`a profiler and the program see what they do without us: ${use}`, async (t, ranges) => {
      const options = { env: { [variable]: profiler() } };
      const recording = await recordProbes(t, [ranges, use], options);
      t.true(recording.printed.includes('tool 1.9 0'));
      t.deepEqual(recording.printed, await printedBare([ranges, use], options));
      t.deepEqual(storyOf(recording), FORMS);
    });
  }

  check('NVTX without CUDA leaves no file', async (t, ranges) => {
    t.like(await record(t, [ranges, 'without_cuda']), { status: 0, stderr: '', files: { length: 0 } });
  });

  check('ranges and names from before the first CUDA call are recorded', async (t, ranges) => {
    const recording = await recordProbes(t, [ranges, 'early']);
    t.deepEqual(storyOf(recording), [
      ...['start job', 'push outer', 'push inner', 'call'],
      ...['push worker', 'call', 'pop worker', 'pop inner', 'end job'],
    ]);
    const names = [1, 2].map((number) => recording.probes.get(number).call.thread.name);
    t.deepEqual(names, ['main', 'a worker with a long name']);
  });

  check('one thread can name another', async (t, ranges) => {
    const { probes } = await recordProbes(t, [ranges, 'named_by_another']);
    t.is(probes.get(2).call.thread.name, 'named by another thread');
  });

  check('missing names are empty, and long ones are cut between characters', async (t, ranges) => {
    const story = storyOf(await recordProbes(t, [ranges, 'odd_names']));
    t.deepEqual(story, ['call', 'push ', 'push ', 'push ', `push ${'é'.repeat(499)}`]);
  });

  check('names are read only as far as their memory goes', async (t, ranges) => {
    const story = storyOf(await recordProbes(t, [ranges, 'wild_names']));
    t.deepEqual(story, ['call', 'push ', 'push ', 'push ', 'push cut', 'push 宽宽']);
  });

  for (const [company, flags] of [
    ['alone', undefined],
    ['beside a profiler that knows no extension', []],
    ['beside one that does', ['-DEXTENDED']],
  ]) {
    check(`a range that the payload extension ends is ended, ${company}`, async (t, ranges) => {
      const options = { env: flags ? { NVTX_INJECTION64_PATH: profiler(...flags) } : {} };
      const recording = await recordProbes(t, [ranges, 'payloads'], options);
      t.deepEqual(storyOf(recording), [
        ...['call', 'push ncclCommInitRankConfig', 'call', 'pop ncclCommInitRankConfig', 'call'],
        ...['push ', 'pop ', 'start started', 'end started'],
      ]);
      t.deepEqual(recording.printed, await printedBare([ranges, 'payloads'], options));
    });
  }

  check('CUTRACE_NO_NVTX leaves NVTX alone', async (t, ranges) => {
    const recording = await recordProbes(t, [ranges, 'forms'], { env: { CUTRACE_NO_NVTX: '1' } });
    t.deepEqual(storyOf(recording), ['call', 'call']);
  });
}
