// A window under load, on the stand-in driver. It needs no GPU.
//
//   node bench/window.js [flat] [endless] [cost] [kills] [million] [--calls N] [--rounds N] [--kills N] [--seed N]
//
// flat     disk and resident memory at each tenth of --calls logged calls under CUTRACE_KEEP=64M
// endless  the same after a short and a long run, under 4M, of each load that makes new things for ever
// cost     CPU time for each call, with that window and with none, in alternate runs that each fill it ten times
// kills    SIGKILL at random moments in a full window of 1M; fails unless each thread's calls are unbroken up to the last
//          that reached the driver
// million  a million innocent calls before each finding about a lifetime or a context in traces/; fails if one is lost
import { mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { openTrace } from '../dist/trace/open.js';
import { rawFilesIn, recordingInto, start } from '../test/helpers/standin.js';
import { killAndCheck, killPlans } from '../test/recorder/kill.js';
import { endlessProgram, laneLengths, program } from '../test/recorder/recording.js';
import { lostToInnocentCalls, recordingsIn, wholeRun } from '../test/recorder/window-law.js';
import { median } from './overhead/estimate.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    calls: { type: 'string', default: '1000000000' },
    rounds: { type: 'string', default: '5' },
    kills: { type: 'string', default: '1000' },
    seed: { type: 'string', default: '1' },
  },
});
const WINDOW = { CUTRACE_KEEP: '64M' };
const COST_CALLS = 10_000_000;
const SAMPLE_MS = 500;
const load = (calls) => [program('load', { flags: ['-O2'] }), 1, calls];
const mebibytes = (bytes) => (bytes / 2 ** 20).toFixed(1);

async function inFolder(action) {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-window-'));
  try {
    return await action(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** `look` is given the process's id and its raw file while it runs. */
function run(command, variables, look) {
  return inFolder(async (folder) => {
    const env = { ...recordingInto(folder), ...variables };
    const { child, finished } = start(command, { env, timeout: 0 });
    const timer =
      look && setInterval(() => child.exitCode === null && look(child.pid, rawFilesIn(folder)[0]), SAMPLE_MS);
    const { status, stdout, stderr } = await finished;
    clearInterval(timer);
    const [recorded] = openTrace([folder]).processes;
    if (status !== 0 || recorded.losses.length > 0)
      throw new Error(`${command}: ${stderr}${recorded.losses[0]?.reason}`);
    const made = look && laneLengths(recorded)[0];
    return { printed: JSON.parse(stdout), size: statSync(rawFilesIn(folder)[0]).size, made };
  });
}

const parts = {
  async flat() {
    const samples = [];
    const { printed, made } = await run(load(values.calls), WINDOW, (pid, file) => {
      const pages = Number(readFileSync(`/proc/${pid}/statm`, 'utf8').split(' ')[1]);
      if (pages > 0)
        samples.push(`${mebibytes(statSync(file).size)} MiB on disk, ${mebibytes(pages * 4096)} MiB resident`);
    });
    for (let tenth = 1; tenth <= 10; tenth++)
      console.log(`${tenth}/10: ${samples[Math.ceil((samples.length * tenth) / 10) - 1]}`);
    console.log(`the window ends with call ${made}; ${(printed.cpuNs / made).toFixed(0)} ns of CPU a call`);
  },

  async endless() {
    for (const [kind, count] of Object.entries({
      stacks: 400_000,
      threads: 50_000,
      contexts: 100_000,
      naming: 500_000,
      compiling: 100_000,
    })) {
      for (const repeats of [count, 4 * count]) {
        const command = [endlessProgram(), kind, repeats];
        // The stand-in itself keeps every module and context.
        const bare = Number((await start(command).finished).stdout);
        const { printed, size } = await run(command, { CUTRACE_KEEP: '4M' });
        console.log(
          `${kind} × ${repeats}: ${mebibytes(size)} MiB on disk, ${mebibytes((printed - bare) * 1024)} MiB of resident memory added`,
        );
      }
    }
  },

  async cost() {
    const times = { 'with a window': [], without: [] };
    for (let round = 0; round < values.rounds; round++) {
      times['with a window'].push((await run(load(COST_CALLS), WINDOW)).printed.cpuNs / COST_CALLS);
      times.without.push((await run(load(COST_CALLS), {})).printed.cpuNs / COST_CALLS);
    }
    for (const [how, each] of Object.entries(times))
      console.log(`${how}: ${median(each).toFixed(0)} ns a call (${each.map((ns) => ns.toFixed(0)).join(', ')})`);
  },

  async kills() {
    for (const plan of killPlans(Number(values.seed), Number(values.kills))) await killAndCheck(plan, '1M');
    console.log(`${values.kills} kills each left a whole window`);
  },

  million: () =>
    inFolder(async (folder) => {
      let kept = 0;
      for (const { name, process } of recordingsIn('traces/cases', 'traces/rules')) {
        const { lost, tried } = await lostToInnocentCalls(folder, await wholeRun(folder, process), 1e6, '256K');
        if (lost.length > 0) throw new Error(`${name} lost ${lost.join('; ')}`);
        kept += tried;
      }
      console.log(`${kept} findings outlasted a million calls each`);
    }),
};

for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) {
  if (!Object.hasOwn(parts, name)) throw new Error(`no part is called ${name}: try ${Object.keys(parts).join(', ')}`);
  await parts[name]();
}
