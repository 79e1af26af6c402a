/** The model's whole state at one call. */
import { CutraceError } from '../../base/errors.js';
import { counted, formatBytes } from '../../base/units.js';
import { CallDescriber, hex } from '../../replay/describe.js';
import type { Context, ModelView, Step, ThreadState } from '../../replay/model/view.js';
import { Replay } from '../../replay/replay.js';
import { endingVerb, nounOf, streamName } from '../../replay/rules/words.js';
import type { Call } from '../../trace/call.js';
import { callHeader, callRow } from '../call-rows.js';
import { formatPlace, formatThread } from '../calls.js';
import { bold, dim, indent, red, type Text, table } from '../text.js';
import { changeLines, headingOf, judgementLines, type ReplayScope } from './steps.js';
import { objectName, workTitle } from './words.js';

const MAX_WORK_A_STREAM = 10;

/** Says which call this is and where it was made. */
type Cite = (call: Call | undefined) => string;

/** The state as the call returns, or at the end of the trace if it never does. */
export function stateLines({ trace, process, sources }: ReplayScope, index: number): Text[] {
  let lines: Text[] | undefined;
  const describe = (step: Step, when: string): Text[] => [
    headingOf(process),
    callHeader,
    callRow(describer.describe(step.call), sources),
    ...judgementLines(step),
    ...changeLines(step.changes ?? []),
    '',
    `The state ${when}:`,
    ...sections(replay, cite),
  ];
  const returned = (step: Step): void => {
    if (step.call.index === index) lines = describe(step, `as call ${index} returns`);
  };
  const replay = new Replay(process, { trace, journal: true, observer: { returned } });
  const describer = new CallDescriber(process, replay.model.contexts);
  const cite: Cite = (call) =>
    call ? `call ${call.index} at ${formatPlace(describer.stacks.location(call.site), sources)}` : 'made unseen';

  let calls = 0;
  while (!lines && replay.next()) calls++;
  if (lines) return lines;
  const unreturned = replay.inFlight.find(({ call }) => call.index === index);
  if (unreturned) return describe(unreturned, 'at the end of the trace');
  throw new CutraceError(`there is no call ${index}: the process has ${counted(calls, 'call')}, numbered from 0`);
}

function sections({ model, inFlight }: Replay, cite: Cite): Text[] {
  const allocations = [...model.memory.live()];
  const bytes = formatBytes(allocations.reduce((sum, { size }) => sum + size, 0));
  const threads = Array.from(model.contexts.threads.values(), (thread) => threadRow(thread, model, inFlight));
  const memory = allocations.map((allocation) => [
    hex(allocation.handle),
    formatBytes(allocation.size),
    nounOf(allocation),
    allocation.context ? `context ${allocation.context.id}` : '',
    dim(cite(allocation.created)),
  ]);
  return [
    ...section('Threads and their context stacks, the current one last', table(threads)),
    ...section('Contexts', table(model.contexts.all.map((context) => contextRow(context, cite)))),
    ...section(`Memory: ${bytes} in ${counted(allocations.length, 'allocation')}`, table(memory, 'lr')),
    ...section('Handles', handleLines(model, cite)),
    ...section('Work that is not known to be complete', pendingLines(model, cite)),
  ];
}

function section(title: string, lines: readonly Text[]): Text[] {
  return ['', bold(title), ...indent(lines.length > 0 ? lines : [dim('none')])];
}

function threadRow(thread: ThreadState, { contexts }: ModelView, inFlight: readonly Step[]): Text[] {
  const stack = thread.stack.map(({ handle }) => {
    const context = contexts.get(handle);
    return context ? `context ${context.id}${context.ending ? ' (dead)' : ''}` : hex(handle);
  });
  const inside = inFlight
    .filter((step) => step.thread === thread)
    .map(({ call }) => `${call.fn.name} (call ${call.index})`);
  return [
    formatThread({ thread: thread.info.id, threadName: thread.info.name }),
    stack.join(', ') || 'no context',
    inside.length > 0 ? `inside ${inside.join(' > ')}` : '',
  ];
}

function contextRow(context: Context, cite: Cite): Text[] {
  const { id, kind, handle, device, created, ending } = context;
  const retains = kind === 'primary' && device && !ending ? `, ${counted(device.retains, 'retain')}` : '';
  const fault = device?.fault && !ending ? `poisoned since ${cite(device.fault)}` : '';
  return [
    `context ${id}`,
    hex(handle),
    `${kind}${device ? `, device ${device.ordinal}` : ''}${retains}`,
    dim(cite(created)),
    red(ending ? `${endingVerb(context)} by ${cite(ending.call)}` : fault),
  ];
}

/** Kernels and graph nodes are many, and live as long as their module or graph, so they are only counted. */
function handleLines({ handles }: ModelView, cite: Cite): Text[] {
  const { function: kernels, graphNode, ...listed } = handles;
  const rows = Object.values(listed)
    .flatMap((each) => [...each.live()])
    .map((resource) => [
      objectName(resource),
      resource.context ? `context ${resource.context.id}` : '',
      dim(cite(resource.created)),
    ]);
  const counts = Object.entries({ kernel: kernels, 'graph node': graphNode }).flatMap(([noun, each]) => {
    const count = [...each.live()].length;
    return count > 0 ? [counted(count, noun)] : [];
  });
  return [...table(rows), ...counts];
}

function pendingLines({ order, captures }: ModelView, cite: Cite): Text[] {
  const queues = order.busyStreams().flatMap((stream) => {
    const earlier = stream.pending.length - MAX_WORK_A_STREAM;
    const latest = stream.pending.slice(-MAX_WORK_A_STREAM).map((work) => [workTitle(work), dim(cite(work.call))]);
    const omitted = earlier > 0 ? [dim(`... at least ${earlier} earlier`)] : [];
    return [`${streamName(stream)} of context ${stream.context.id}`, ...indent([...omitted, ...table(latest)])];
  });
  const capturing = Array.from(captures.active, ({ origin }) => `${streamName(origin)} is capturing a graph`);
  return [...queues, ...capturing];
}
