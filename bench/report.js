// What `report` and `export` cost beside `check`, and how quickly the page responds.
//
//   node bench/report.js [CALLS | TRACE]
//
// By default it builds a training loop of 10 million calls, with NVTX ranges, allocations, stalls and a double free.
// The page is timed if Chromium is on PATH.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { chromiumPath, launchChromium } from '../test/pictures/browser.js';
import { trainingLoop } from '../test/pictures/programs.js';

const CUTRACE = fileURLToPath(new URL('../bin/cutrace.js', import.meta.url));
const PRINT_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;
const ZOOMS = 20;

function run(command, trace, output) {
  const args = ['--import', PRINT_USAGE, CUTRACE, command, trace, ...(output ? ['-o', output] : [])];
  const { status, stderr } = spawnSync(process.execPath, args, {
    encoding: 'utf8',
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  if (status !== 0 && status !== 1) throw new Error(stderr);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1));
  return { command, seconds: (userCPUTime + systemCPUTime) / 1e6, maxRSS, bytes: output && statSync(output).size };
}

/** The main thread's own CPU time, which other load on the machine leaves alone. */
async function timePage(path) {
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busyMs = async () => {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    const { metrics } = await devtools.send('Performance.getMetrics');
    return 1000 * metrics.find(({ name }) => name === 'TaskDuration').value;
  };
  await page.goto(pathToFileURL(path).href);
  await page.waitForSelector('body.ready');
  const times = [await busyMs()];
  for (const key of ['0', ...'+'.repeat(ZOOMS)]) {
    await page.keyboard.press(key);
    times.push(await busyMs());
  }
  await browser.close();
  const frames = times
    .slice(1)
    .map((time, at) => time - times[at])
    .sort((a, b) => a - b);
  const [load, median, worst] = [times[0], frames[frames.length >> 1], frames.at(-1)].map((ms) => ms.toFixed(0));
  console.log(`page    ${load} ms to load; a zoom takes ${median} ms, and ${worst} ms at worst`);
}

const folder = mkdtempSync(join(tmpdir(), 'cutrace-bench-'));
try {
  const given = process.argv[2] ?? '10000000';
  const trace = existsSync(given) ? given : trainingLoop(Number(given)).main.pack(join(folder, 'loop.cutrace'));
  const page = join(folder, 'page.html');
  const runs = [run('check', trace), run('report', trace, page), run('export', trace, join(folder, 'out.pftrace'))];
  for (const { command, seconds, maxRSS, bytes } of runs) {
    const cost = `${seconds.toFixed(1)} s of CPU (${(seconds / runs[0].seconds).toFixed(1)} of check)`;
    const size = bytes ? `, writes ${(bytes / 1e6).toFixed(1)} MB` : '';
    console.log(`${command.padEnd(7)} ${cost}, peak ${(maxRSS / 1024).toFixed(0)} MiB${size}`);
  }
  if (chromiumPath) await timePage(page);
} finally {
  rmSync(folder, { recursive: true });
}
