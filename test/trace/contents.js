import { entriesOf } from '../helpers/build-trace.js';

/** Everything that a consumer can learn from a process, as plain data. The calls are read before the losses. */
export function contentsOf(process) {
  const entries = entriesOf(process).map((entry) =>
    entry.kind === 'call' ? plainCall(entry, process) : plainMark(entry),
  );
  const { info, ending, losses, properties, devices, modules, functions, threads, counts, siteCount } = process;
  return plain({
    info,
    ending,
    losses: losses.map(({ reason, from }) => ({ reason, from })),
    properties,
    devices,
    modules,
    functions: functions.map(({ domain, traits: _, ...fn }) => ({ ...fn, domain: domain.name })),
    threads,
    counts: counts.map((count) => ({ ...count, fn: count.fn.name })),
    sites: Array.from({ length: siteCount }, (_, place) => process.site(place + 1)),
    entries,
  });
}

function plainCall(call, process) {
  const { fn, thread, parent, range } = call;
  const args = call.args.map((value, slot) => (fn.params[slot].type === 'text' ? process.text(value) : value));
  return { ...call, fn: fn.symbol, thread: thread.id, parent: parent?.index, range: range?.name, args };
}

function plainMark({ thread, range, ...mark }) {
  return {
    ...mark,
    thread: thread.id,
    range: range && { ...range, thread: range.thread.id, parent: range.parent?.name },
  };
}

function plain(value) {
  return JSON.parse(
    JSON.stringify(value, (_, each) => {
      if (each instanceof Map) return Object.fromEntries(each);
      const isUnwritable = typeof each === 'bigint' || (typeof each === 'number' && !Number.isFinite(each));
      return isUnwritable ? String(each) : each;
    }),
  );
}

export const reasonsOf = (trace) => trace.processes.flatMap((process) => process.losses.map((loss) => loss.reason));
