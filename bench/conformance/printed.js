// Finds, in recordings of results/ made with --all-calls, the calls that the cases print, and what the model said.
import { isQuery } from '../../dist/api/names.js';
import { driverOf, replay } from './tally.js';

/** The function whose result a case prints, given the printed text; undefined where that is a comparison. */
export function functionOf(text) {
  if (text.startsWith('launch(')) return 'cuLaunchKernel';
  if (text.startsWith('end(')) return 'cuStreamEndCapture';
  return /^cu\w+(?=\()/.exec(text)?.[0];
}

/** A runtime function returns what the driver call that did its work returned: the last that is not a mere query. */
function decisiveStep(name, steps) {
  if (!name.startsWith('cuda')) return steps.findLast(({ call }) => call.fn.name === name);
  return steps.findLast((step) => step.failed || !isQuery(step.call.fn.name)) ?? steps.at(-1);
}

/** One entry for each printed call. It has no `step` if the runtime answered without the driver. */
export function printedCalls(trace) {
  return trace.processes.flatMap((process) => {
    const ranges = new Map();
    replay(trace, process, {
      marked: (mark) => mark.kind === 'rangeBegin' && ranges.set(mark.range, []),
      entered: (step) => ranges.get(step.call.range)?.push(step),
    });
    return [...ranges].flatMap(([{ name: text }, steps]) => {
      const name = functionOf(text);
      const [driver, test] = [driverOf(process), process.info.command.at(-1)];
      return name ? [{ driver, test, text, step: decisiveStep(name, steps) }] : [];
    });
  });
}

/** Every call of the trace, printed or not, whose result the model had ruled out. */
export function divergences(trace) {
  return trace.processes.flatMap((process) => {
    const found = [];
    const label = `${driverOf(process)} ${process.info.command.at(-1)}`;
    replay(trace, process, {
      returned: (step) => step.diverged && found.push(`${label}: call ${step.call.index}, ${step.call.fn.name}`),
    });
    return found;
  });
}

export function isDefined({ step }) {
  return step?.prediction !== 'undefined';
}

export function isPredicted({ step }) {
  return step?.prediction === 'success' || step?.prediction === 'failure';
}
