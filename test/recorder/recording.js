/** What the recorder's tests share. */
import { fileURLToPath } from 'node:url';
import { arg, isKept, slotOf } from '../../dist/trace/call.js';
import { openTrace } from '../../dist/trace/open.js';
import { callsOf } from '../helpers/build-trace.js';
import { compile, record, start } from '../helpers/standin.js';

export function program(name, options) {
  return compile(new URL(`programs/${name}.c`, import.meta.url), options);
}

export const endlessProgram = () =>
  program('endless', { flags: ['-isystem', fileURLToPath(new URL('../stacks/programs/nvtx-lite', import.meta.url))] });

export const onDisk = (trouble, command) => [program('hostile-disk', { link: [] }), trouble, ...command];

/** Whether this machine lets hostile-disk.c filter system calls. */
export const canFilter = async () => (await start(onDisk('full', ['/bin/true'])).finished).status === 0;

/** Records a command that must end as `ending` says, and adds its `processes`, and the `calls` of the first. */
export async function recorded(t, command, { ending = { status: 0 }, ...options } = {}) {
  const run = await record(t, command, options);
  t.like(run, ending, run.stderr);
  const processes = run.files.length > 0 ? openTrace(run.files).processes : [];
  return { ...run, processes, process: processes[0], calls: processes[0] ? callsOf(processes[0]) : [] };
}

export function symbolsOf(calls) {
  return calls.map((call) => call.fn.symbol);
}

export function named(calls, name) {
  return calls.filter((call) => call.fn.name === name);
}

/** The programs number their calls through this flags argument. */
function markOf(call) {
  return arg(call, slotOf(call.fn, 'Flags'));
}

export function marksOf(calls) {
  return named(calls, 'cuStreamWaitEvent').map(markOf);
}

export function countOf(process, symbol) {
  return process.counts.find((count) => count.fn.symbol === symbol)?.byProgram ?? 0;
}

/**
 * How many calls each lane of load.c has made by the end of the trace, and whether the latest is in the trace's last whole
 * span. Throws if one is missing, repeated or out of order within a span.
 */
export function lanesOf(process) {
  const lanes = new Map();
  const { window } = process;
  const cursor = process.cursor();
  for (let entry = cursor.next(); entry; entry = cursor.next()) {
    if (entry.fn?.name === 'cuEventCreate') lanes.set(arg(entry, slotOf(entry.fn, 'phEvent')), { length: 0 });
    if (entry.fn?.name !== 'cuStreamWaitEvent') continue;
    const lane = lanes.get(arg(entry, slotOf(entry.fn, 'hEvent')));
    const span = isKept(entry) ? 'kept' : entry.end < (window?.gap?.to ?? 0) ? 'held' : 'last';
    const follows = !window || (span === lane.span && span !== 'kept');
    if (follows && markOf(entry) !== lane.length) throw new Error(`call ${markOf(entry)} stands at ${lane.length}`);
    Object.assign(lane, { length: markOf(entry) + 1, span });
  }
  return [...lanes.values()].map(({ length, span }) => ({ length, isAtEnd: !window || span === 'last' }));
}

export function laneLengths(process) {
  return lanesOf(process).map(({ length }) => length);
}
