/** Takes the calls of any trace through the real recorder's log and window again. See programs/feeder.c. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { entryPoints } from '../../dist/api/table.js';
import { leftMarkId, MarkKind } from '../../dist/trace/assembler.js';
import { depthOf, exactArg, slotOf } from '../../dist/trace/call.js';
import { openTrace } from '../../dist/trace/open.js';
import { encode, messageType } from '../../dist/trace/schema.js';
import { entriesOf } from '../helpers/build-trace.js';
import { linkWithRecorder } from '../helpers/standin.js';

const bySymbol = new Map(entryPoints.map((entry, index) => [entry.symbol, { ...entry, index }]));
/** Far from any real address or handle. */
const INNOCENT = 0x5500_0000_0000;
let feeder;

function command(letter, ...words) {
  return [letter.charCodeAt(0), 0, ...words];
}

function definition(field, message) {
  const { type, id } = messageType('Definitions').fields[field];
  const bytes = encode(type, message);
  const padded = new Uint8Array(Math.ceil(bytes.length / 8) * 8);
  padded.set(bytes);
  return command('D', id, bytes.length, ...new BigUint64Array(padded.buffer));
}

function entering(call) {
  const entry = bySymbol.get(call.fn.symbol);
  const values = entry.params
    .map(({ name }) => slotOf(call.fn, name))
    .map((slot) => (slot < 0 ? 0 : exactArg(call, slot)));
  const items = entry.items.length === call.fn.items.length ? call.items : [];
  const head = [call.thread.id, depthOf(call), entry.index, call.flags, call.site, call.kernel?.id ?? 0, call.context];
  return command('E', ...head, ...values, items.length, ...items.map((_, at) => exactArg(call, call.args.length + at)));
}

/** The commands for a process's calls and marks, in order of time. `quiet` ones are reached with no call open. */
export function scriptOf(process) {
  const [opening, steps, ranges, kernels] = [[], [], new Map(), new Set()];
  for (const { id, tid } of process.threads) opening.push(command('T', id, tid));
  for (let id = 1; id <= process.siteCount; id++) opening.push(definition('site', { id }));
  for (const entry of entriesOf(process)) {
    const { kind, thread, start: time, range, pushed } = entry;
    const mark = (markKind, id = 0, text = 0) =>
      steps.push({ time, words: command('M', thread.id, markKind, text, id, range?.site ?? entry.site ?? 0) });
    if (kind === 'call') {
      if (entry.kernel && !kernels.has(entry.kernel)) opening.push(definition('kernel', entry.kernel));
      kernels.add(entry.kernel);
      steps.push({ time, words: entering(entry), call: entry });
      const words = command('R', thread.id, depthOf(entry), entry.result);
      if (Number.isFinite(entry.end)) steps.push({ time: entry.end, words, ends: entry });
    } else if (kind === 'rangeBegin') {
      ranges.set(range, ranges.size + 1);
      opening.push(definition('text', { id: ranges.size, value: range.name }));
      mark(pushed ? MarkKind.rangePush : MarkKind.rangeStart, ranges.size, ranges.size);
    } else if (kind === 'rangeEnd') mark(pushed ? MarkKind.rangePop : MarkKind.rangeEnd, ranges.get(range));
    else mark(MarkKind[kind], kind === 'callsLeft' ? leftMarkId(entry.calls[0]) : entry.hostFunction);
  }
  steps.sort((a, b) => a.time - b.time);
  let open = 0;
  for (const step of steps) {
    step.quiet = open === 0;
    open += step.call ? 1 : step.ends ? -1 : 0;
  }
  return { process, opening, steps };
}

/** Commands that allocate and free, `count` calls in all, on a thread of their own. */
export function innocentCalls(thread, context, count) {
  const call = (symbol, values) => {
    const { index, params } = bySymbol.get(symbol);
    const words = [
      ...command('E', thread, 0, index, 0, 0, 0, context, ...params.map(({ name }) => values[name] ?? 0), 0),
    ];
    return [...words.with(1, 1), ...command('R', thread, 0, 0).with(1, 1)];
  };
  const body = [
    ...call('cuMemAlloc_v2', { dptr: INNOCENT, bytesize: 512 }),
    ...call('cuMemFree_v2', { dptr: INNOCENT }),
  ];
  return [...command('T', thread, 1), ...command('L', count / 2, body.length), ...body];
}

export function cutCommand(thread) {
  return command('X', thread);
}

/** Records the script into `folder`, with `inserts` (a map of commands) before those of its steps, and opens that. */
export function feed(folder, { process: original, opening, steps }, inserts = new Map(), env = {}) {
  feeder ??= linkWithRecorder(new URL('programs/feeder.c', import.meta.url), 'clock.c.o');
  const parts = [...opening, command('P')];
  let time = 0;
  steps.forEach((step, place) => {
    const delay = Math.round(step.time) - time;
    time += delay;
    // A cut falls halfway between two steps.
    const early = inserts.has(place) ? Math.ceil(delay / 2) : 0;
    if (inserts.has(place)) parts.push(inserts.get(place).with(1, early));
    parts.push(step.words.with(1, delay - early));
  });
  const words = parts.flat();
  const input = BigInt64Array.from([words.length, ...words], (word) => BigInt(word));
  const output = mkdtempSync(join(folder, 'fed-'));
  execFileSync(feeder, {
    input,
    env: { CUTRACE_OUTPUT: output, CUTRACE_MIN_FREE: '0', ASAN_OPTIONS: 'detect_leaks=0', ...env },
  });
  const [fed] = openTrace([join(output, readdirSync(output)[0])]).processes;
  const { info, launch, properties, devices, modules, counts } = original;
  const { path, size, losses, window, functions, threads, siteCount } = fed;
  const ending = { ...original.ending, time: Math.max(original.ending.time, fed.ending.time) };
  return {
    ...{
      info,
      launch,
      properties,
      devices,
      modules,
      counts,
      path,
      size,
      losses,
      window,
      functions,
      threads,
      siteCount,
      ending,
    },
    logMessages: original.logMessages,
    site: (id) => original.site(id),
    text: (id) => original.text(id),
    cursor: (since) => fed.cursor(since),
    remove: () => rmSync(output, { recursive: true }),
  };
}
