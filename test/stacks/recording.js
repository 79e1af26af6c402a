import { openTrace } from '../../dist/trace/open.js';
import { record } from '../helpers/standin.js';

export const program = (name) => new URL(`programs/${name}`, import.meta.url);

export function entriesOf(process) {
  const entries = [];
  const cursor = process.cursor();
  for (let entry = cursor.next(); entry; entry = cursor.next()) entries.push(entry);
  return entries;
}

/** Records a command that must succeed. Its probes are the calls of cuMemFree, by the number that each passes. */
export async function recordProbes(t, command, options) {
  const { status, stdout, stderr, folder } = await record(t, command, options);
  t.is(status, 0, stderr);
  const { processes } = openTrace([folder]);
  const probes = new Map();
  for (const process of processes) {
    for (const call of entriesOf(process)) {
      if (call.fn?.name === 'cuMemFree') probes.set(call.args[0], { call, ...process.site(call.site) });
    }
  }
  const printed = stdout.split('\n').filter(Boolean);
  return { processes, probes, printed };
}
