// What a logged call costs from stacks of different shapes, beside the usual way to take that stack. Needs no GPU.
//
//   node bench/stacks.js [PYTHON...]
//
// The first row is nearly all the rest of the recorder, so what the others add to it is the cost of their frames.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { recorderPath } from '../dist/native/parts.js';
import { openTrace } from '../dist/trace/open.js';
import { compile, start } from '../test/helpers/standin.js';

const ROUNDS = 15;
const here = (name) => fileURLToPath(new URL(`stacks/${name}`, import.meta.url));
const library = compile(here('capture.c'), { shared: true, flags: ['-O2'] });
const native = compile(here('native.c'), { flags: ['-O2', library] });

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function run(command, env) {
  const { status, stdout, stderr } = await start(command, { env }).finished;
  if (status !== 0) throw new Error(`${command.join(' ')} failed: ${stderr}`);
  const rounds = stdout.trim().split('\n');
  const [call, peer] = [0, 1].map((column) => median(rounds.map((round) => Number(round.split(' ')[column]))));
  return { call, peer };
}

async function measure(title, peerName, command) {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-bench-'));
  try {
    const bare = await run(command, {});
    const recorded = await run(command, { LD_PRELOAD: recorderPath(), CUTRACE_OUTPUT: folder });
    const [process] = openTrace([folder]).processes;
    if (process.losses.length > 0) throw new Error(`incomplete recording: ${process.losses[0].reason}`);
    const site = process.site(process.siteCount);
    const added = recorded.call - bare.call;
    const times = [added.toFixed(0), `${bare.peer.toFixed(0)} (${peerName})`, (added / bare.peer).toFixed(3)];
    console.log(`| ${[title, site.native.length, site.python.length, ...times].join(' | ')} |`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

console.log(
  `| Stack | Native frames | Python frames | Recording adds, ns | Peer, ns | Ratio |\n|${' --- |'.repeat(6)}`,
);
for (const depth of [0, 35, 95]) await measure('repeated', 'backtrace', [native, ROUNDS, depth, 1]);
for (const depth of [35, 95]) await measure('one of 256 of equal depth', 'backtrace', [native, ROUNDS, depth, 256]);
for (const python of process.argv.slice(2)) {
  for (const depth of [10, 30])
    await measure(python, 'walk_stack', [python, here('frames.py'), ROUNDS, depth, library]);
}
