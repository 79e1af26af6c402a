/** Records a few lines of C against the stand-in driver, and reads the calls back. */
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openTrace } from '../../dist/trace/open.js';
import { compile, record } from '../helpers/standin.js';

const extras = new URL('programs/extras.c', import.meta.url);

export function entriesOf(process) {
  const cursor = process.cursor();
  const entries = [];
  for (let entry = cursor.next(); entry; entry = cursor.next()) entries.push(entry);
  return entries;
}

export function argsOf(call) {
  return Object.fromEntries(call.fn.params.map(({ name }, slot) => [name, call.args[slot]]));
}

export function namesOf(calls) {
  return calls.map((call) => call.fn.name);
}

/**
 * `body` is that of `main`, and `top` stands before it. The program must end with `signal`, or else succeed.
 * `printed` holds the numbers that it gave to PRINT.
 */
export async function recordMain(t, body, { top = '', link = ['driver'], env, signal = null } = {}) {
  const code = `#include "extras.h"\n${top}\nint main(void) {\n${body}\n}\n`;
  const flags = [
    '-Wno-unused',
    '-Wno-misleading-indentation',
    `-I${dirname(fileURLToPath(extras))}`,
    compile(extras, { shared: true }),
  ];
  const run = await record(t, compile({ code }, { link, flags }), { env });
  t.like(run, { status: signal ? null : 0, signal, stderr: '' });
  const { processes } = openTrace([run.folder]);
  const [process] = processes;
  const entries = entriesOf(process);
  const calls = entries.filter(({ kind }) => kind === 'call');
  return {
    processes,
    process,
    entries,
    calls,
    printed: run.stdout.match(/\d+/g)?.map(Number) ?? [],
    named: (name) => calls.filter((call) => call.fn.name === name),
    counted: (name) => process.counts.find(({ fn }) => fn.name === name) ?? { byProgram: 0, byRecorder: 0 },
  };
}
