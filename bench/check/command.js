import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CUTRACE } from '../../test/cli/run.js';

/** Runs a command of cutrace's for its cost and, unless it is given a format, its JSON. `seconds` is CPU time, and `folder` is for scratch. */
export function timeCommand(folder, ...args) {
  const path = join(folder, 'usage.json');
  const hook = `import { writeFileSync } from 'node:fs';
    process.on('exit', () => writeFileSync(${JSON.stringify(path)}, JSON.stringify(process.resourceUsage())));`;
  const node = ['--import', `data:text/javascript,${encodeURIComponent(hook)}`, CUTRACE];
  const format = args.includes('--format') ? [] : ['--format', 'json'];
  const began = performance.now();
  const { stdout, stderr, status } = spawnSync(process.execPath, [...node, ...args, ...format], {
    maxBuffer: 1 << 28,
  });
  const wallSeconds = (performance.now() - began) / 1000;
  if (status !== 0 && status !== 1) throw new Error(`cutrace ${args[0]} failed: ${stderr}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(readFileSync(path, 'utf8'));
  return {
    wallSeconds,
    seconds: (userCPUTime + systemCPUTime) / 1e6,
    mebibytes: maxRSS / 1024,
    stdout,
    result: format.length > 0 && JSON.parse(stdout),
  };
}
