// What `npm start` shows: a faulty program recorded and checked, or real recordings where there is no GPU.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const ROOT = fileURLToPath(new URL('..', import.meta.url));
const CUTRACE = join(ROOT, 'bin', 'cutrace.js');
const SAMPLE = 'free-after-owner-context-destroyed';
const CLEAN = 0;
const FOUND = 1;

function succeeds(program, ...args) {
  return spawnSync(program, args, { cwd: ROOT, stdio: 'ignore' }).status === 0;
}

/** Each step has a status that it must end with: finding the sample's bug is success here. */
function show(heading, expected, ...args) {
  console.log(`\n# ${heading}\n$ cutrace ${args.join(' ')}`);
  const { status } = spawnSync(process.execPath, [CUTRACE, ...args], { cwd: ROOT, stdio: 'inherit' });
  if (status === expected) return;
  console.error(`cutrace ${args[0]} ended with status ${status}, not ${expected}`);
  process.exitCode = 1;
}

function recordSample(folder) {
  const program = join(folder, SAMPLE);
  const trace = `${program}.cutrace`;
  if (!succeeds('nvcc', '-g', `traces/cases/${SAMPLE}.cu`, '-o', program, '-lcuda')) return false;
  if (!succeeds(process.execPath, CUTRACE, 'doctor')) return false;
  show('Record a program that frees memory after destroying its context', CLEAN, 'record', '-o', trace, '--', program);
  show('Check the trace', FOUND, 'check', trace);
  return true;
}

function showRecordings() {
  console.log('Recording a sample needs a GPU and nvcc, so these are recordings from a real GPU.');
  show(
    'Check a program that frees memory after destroying its context',
    FOUND,
    'check',
    `traces/cases/${SAMPLE}.cutrace`,
  );
  show('Check the corrected program', CLEAN, 'check', `traces/cases/${SAMPLE}.fixed.cutrace`);
  const pair = ['580', '595'].map((driver) => `traces/drivers/free-managed-${driver}.cutrace`);
  show('Compare one program on two drivers', FOUND, 'diff', ...pair);
}

const folder = mkdtempSync(join(tmpdir(), 'cutrace-sample-'));
try {
  if (!recordSample(folder)) showRecordings();
} finally {
  rmSync(folder, { recursive: true, force: true });
}
