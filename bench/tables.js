// What `export --format parquet` costs, for a training loop of CALLS calls and for one of a quarter of that.
//
//   node bench/tables.js [CALLS]
import { mkdtempSync, readdirSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { trainingLoop } from '../test/pictures/programs.js';
import { timeCommand } from './check/command.js';

const most = Number(process.argv[2] ?? 2_000_000);
for (const calls of [most / 4, most]) {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-bench-'));
  try {
    const trace = trainingLoop(calls).main.pack(join(folder, 'loop.cutrace'));
    const { seconds, mebibytes } = timeCommand(folder, 'export', trace, '--format', 'parquet', '-o', folder);
    const { size } = statSync(join(folder, 'calls', readdirSync(join(folder, 'calls'))[0]));
    const each = `${((seconds * 1e6) / calls).toFixed(1)} µs of CPU and ${(size / calls).toFixed(1)} bytes`;
    console.log(`${calls} calls: ${each} each, peak ${mebibytes.toFixed(0)} MiB`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
