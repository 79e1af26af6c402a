import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { TraceFile } from '../../dist/trace/file.js';
import { openTrace } from '../../dist/trace/open.js';
import { Header } from '../../dist/trace/raw/layout.js';
import { rawFilesIn, recordingInto, start } from '../helpers/standin.js';
import { lanesOf, program } from './recording.js';

const LANES = 4;

/** The moments and loads of a series of kills. */
export function* killPlans(seed, count) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  for (let i = 0; i < count; i++) yield { afterMs: below(20), callsPerThread: 10 ** (1 + below(5)) };
}

function hasBeenCut(folder) {
  return new TraceFile(rawFilesIn(folder)[0]).read(Header.cut, 4).readUInt32LE() !== 0;
}

/** Kills a threaded program, once any window of the size `keep` is full, and throws unless every call that reached the driver is in its trace. Returns how many. */
export async function killAndCheck({ afterMs, callsPerThread }, keep = undefined) {
  const folder = mkdtempSync(join(tmpdir(), 'cutrace-kill-'));
  try {
    const progress = join(folder, 'progress');
    const env = { ...recordingInto(folder), ...(keep && { CUTRACE_KEEP: keep }) };
    const { child, finished } = start([program('load'), LANES, callsPerThread, 1e9, progress], { env });
    await Promise.race([once(child.stdout, 'readable'), finished]);
    while (keep && child.exitCode === null && !hasBeenCut(folder)) await setTimeout(1);
    await setTimeout(afterMs);
    child.kill('SIGKILL');
    assert.equal((await finished).signal, 'SIGKILL');

    const [process] = openTrace([folder]).processes;
    assert.equal(process.window !== undefined, keep !== undefined);
    const logged = lanesOf(process);
    const reached = readFileSync(progress);
    assert.deepEqual(process.losses, []);
    assert.equal(logged.length, LANES);
    for (const [lane, { length, isAtEnd }] of logged.entries()) {
      // A lane's last thread can have ended before the window.
      if (!isAtEnd && reached.readUInt32LE(4 * lane) % callsPerThread === 0) continue;
      // A call is logged just before it reaches the driver.
      const ahead = length - reached.readUInt32LE(4 * lane);
      assert.ok(ahead === 0 || ahead === 1, `lane ${lane} has ${ahead} more calls than reached the driver`);
    }
    return logged.reduce((sum, { length }) => sum + length, 0);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
