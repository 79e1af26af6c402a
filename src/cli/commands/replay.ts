import { InvalidArgumentError, Option } from 'commander';
import type { IndexRange } from '../../report/show.js';
import { processOption, rangeOption, TRACE_HELP, wholeNumber } from '../options.js';
import { Subcommand } from '../subcommand.js';
import { print } from '../terminal.js';

interface ReplayFlags {
  readonly at?: number;
  readonly pointer?: number;
  readonly context?: number;
  readonly range?: IndexRange;
  readonly process?: string;
}

const views = [
  new Option('--at <index>', 'print the whole state as this call returns').argParser(wholeNumber),
  new Option('--pointer <address>', 'tell the story of an address or a handle').argParser(address),
  new Option('--context <id>', 'tell the story of the context with this number').argParser(wholeNumber),
  rangeOption(),
];

export const replayCommand = new Subcommand({
  name: 'replay',
  summary: "step through calls with the model's prediction and state",
  examples: [
    'cutrace replay run.cutrace',
    'cutrace replay run.cutrace --at 42',
    'cutrace replay run.cutrace --process 3 --pointer 0x7f3a5c000000',
  ],
})
  .argument('<trace...>', TRACE_HELP)
  .addOptions(views.map((view) => view.conflicts(views.filter((other) => other !== view).map((other) => other.name()))))
  .addOption(processOption())
  .action(async (paths: string[], { at, pointer, context, range, process: name }: ReplayFlags) => {
    const { openAndWarn, warnAboutTrace } = await import('../incomplete.js');
    const { selectProcess, selectProcesses } = await import('../../report/processes.js');
    const { stateLines } = await import('../../report/replay/state.js');
    const { stepLines } = await import('../../report/replay/steps.js');
    const { contextStory, pointerStory } = await import('../../report/replay/story.js');
    const { Sources } = await import('../../report/sources.js');
    const trace = openAndWarn(paths);
    const sources = new Sources(paths);
    const needsOne = (at ?? pointer ?? context) !== undefined;
    const processes = needsOne ? [selectProcess(trace, name)] : selectProcesses(trace, name);
    try {
      for (const process of processes) {
        const scope = { trace, process, sources };
        if (at !== undefined) print(stateLines(scope, at));
        else if (pointer !== undefined) print(pointerStory(scope, pointer));
        else if (context !== undefined) print(contextStory(scope, context));
        else print(stepLines(scope, range));
      }
    } finally {
      warnAboutTrace(trace, processes);
    }
  });

function address(value: string): number {
  if (!/^(0x)?[\da-f]{1,16}$/i.test(value))
    throw new InvalidArgumentError('Expected an address in hex, as in 0x7f3a5c000000.');
  return Number.parseInt(value, 16);
}
