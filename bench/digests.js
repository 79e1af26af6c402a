// How long `cutrace check` takes to merge the digests of a made-up job, at some size and at ten times that.
//
//   node bench/digests.js [count] [hang] [absent] [slow] [varying] [--ranks 4096] [--rounds 3] [--scale 10]
//
// count    one rank gives one collective another count, and the job runs to its end
// hang     one rank makes another collective, and all are killed while they wait
// absent   one rank never makes a collective, and the others are killed while they wait
// slow     one rank comes late to a collective in every step
// varying  as count, but no other count comes twice either, so that each digest fills its budget
//
// It fails unless the one error or warning blames that rank. Times are those of the whole command, in the median round.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { formatCount } from '../dist/base/units.js';
import { timeCommand } from './check/command.js';
import { writeJob } from './digests/ranks.js';
import { median } from './overhead/estimate.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    ranks: { type: 'string', default: '4096' },
    rounds: { type: 'string', default: '3' },
    scale: { type: 'string', default: '10' },
  },
});

async function measure(fault, size) {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-digests-'));
  try {
    const { oddRank, bytes } = await writeJob(join(folder, 'job'), size, fault);
    const check = () => timeCommand(folder, 'check', join(folder, 'job'), '--format', 'text');
    const runs = Array.from({ length: Number(values.rounds) }, check);
    const [wall, cpu, peak] = ['wallSeconds', 'seconds', 'mebibytes'].map((key) => median(runs.map((run) => run[key])));
    const report = runs[0].stdout.toString();
    const rules = report.match(/(?<=^(error|warning)\[)[\w-]+/gm) ?? [];
    const culprits = report.match(/(?<=caused by rank )\d+$/gm) ?? [];
    const isWhole = report.includes(`in ${formatCount(size)} processes`);
    const isFound = isWhole && rules.length === 1 && `${culprits}` === `${oddRank}`;
    const verdict = `${rules} by rank ${culprits}`;
    const cost = `${wall.toFixed(2)} s, CPU ${cpu.toFixed(2)} s, peak ${peak.toFixed(0)} MiB`;
    console.log(`${fault}, ${size} ranks of ${(bytes / 1024).toFixed(1)} KiB: ${cost}; ${verdict}`);
    if (!isFound) {
      console.log(`  FAILED: expected one finding, caused by rank ${oddRank}`);
      process.exitCode = 1;
    }
    return { wall, cpu };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

for (const fault of positionals.length > 0 ? positionals : ['count', 'hang', 'absent', 'slow', 'varying']) {
  const [size, scale] = [Number(values.ranks), Number(values.scale)];
  const small = await measure(fault, size);
  if (scale === 1) continue;
  const large = await measure(fault, size * scale);
  const times = (key) => (large[key] / small[key]).toFixed(1);
  console.log(
    `  ${scale} times the ranks take ${times('wall')} times the time, and ${times('cpu')} times the CPU time`,
  );
}
