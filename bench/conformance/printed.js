// Finds, in recordings of the cases in results/, the calls that the cases printed, and what the model said of each.

import { baseName } from '../../dist/api/names.js';
import { resultCode } from '../../dist/api/results.js';
import { CallDescriber } from '../../dist/replay/describe.js';
import { hasDiverged, predictionOf } from '../../dist/replay/model/prediction.js';
import { NO_RESULT } from '../../dist/trace/call.js';
import { replay } from './tally.js';

const wrappers = {
  launch: 'cuLaunchKernel',
  launch_with: 'cuLaunchKernelEx',
  end: 'cuStreamEndCapture',
  prefetch: 'cuMemPrefetchAsync',
  advise: 'cuMemAdvise',
};

export function caseOf(process) {
  return process.info.command.at(-1);
}

/** The calls among the printed lines, which also hold comparisons. One without a result crashed. */
export function parsePrinted(output) {
  return output.split('\n').flatMap((line) => {
    const [test, text = '', result] = line.split('\t');
    const callee = /^(\w+)\(.*\)$/.exec(text)?.[1] ?? '';
    const name = callee.startsWith('cu') ? baseName(callee) : wrappers[callee];
    return name ? [{ test, text, name, result: result ? resultCode(result) : NO_RESULT }] : [];
  });
}

/** The calls as the source has them. Of a runtime call's driver calls, the one that did the work stands for it. */
function sourceCalls(trace, process) {
  const describer = new CallDescriber(process);
  const calls = [];
  const entered = (step) => {
    const { fn, site, start } = step.call;
    const [name, place] = [describer.nameOf(step.call), describer.stacks.location(site)?.offset];
    const last = calls.at(-1);
    if (name === fn.name || last?.name !== name || last.place !== place) {
      calls.push({ name, place, step, time: process.info.origin + BigInt(Math.round(start)) });
    } else if (step.failed || !fn.traits.query || last.step.call.fn.traits.query) last.step = step;
  };
  replay(trace, process, { entered });
  return calls;
}

/** The longest pairing that keeps the order. Set-up comes before what is printed, so later calls are preferred. */
function align(printed, calls) {
  const fits = (i, j) => printed[i].name === calls[j].name && printed[i].result === calls[j].step.call.result;
  const longest = Array.from({ length: printed.length + 1 }, () => Array(calls.length + 1).fill(0));
  for (let i = 0; i < printed.length; i++) {
    for (let j = 0; j < calls.length; j++) {
      longest[i + 1][j + 1] = fits(i, j) ? longest[i][j] + 1 : Math.max(longest[i][j + 1], longest[i + 1][j]);
    }
  }
  const steps = [];
  for (let i = printed.length - 1, j = calls.length - 1; i >= 0 && j >= 0; ) {
    if (fits(i, j)) steps[i--] = calls[j--].step;
    else if (longest[i][j + 1] > longest[i + 1][j]) i--;
    else j--;
  }
  return printed.map((call, i) => ({ ...call, step: steps[i] }));
}

/** One entry for each printed call. It has no `step` if it was only counted, or if the runtime answered by itself. */
export function printedCalls(output, trace) {
  const printed = parsePrinted(output);
  return [...new Set(printed.map(({ test }) => test))].flatMap((test) => {
    const calls = trace.processes.flatMap((process) => (caseOf(process) === test ? sourceCalls(trace, process) : []));
    calls.sort((a, b) => Number(a.time - b.time));
    return align(
      printed.filter((call) => call.test === test),
      calls,
    );
  });
}

/** Every call of the trace, printed or not, whose result the model had ruled out. */
export function divergences(trace) {
  const found = [];
  for (const process of trace.processes) {
    const note = ({ call }) => found.push(`${caseOf(process)}: call ${call.index}, ${call.fn.name}`);
    replay(trace, process, { returned: (step) => hasDiverged(step) && note(step) });
  }
  return found;
}

export function isDefined({ step }) {
  return !step || predictionOf(step) !== 'undefined';
}

export function isPredicted({ step }) {
  return step !== undefined && ['success', 'failure'].includes(predictionOf(step));
}
