import { memoize } from '../base/memoize.js';
import type { ModuleInfo, NativeFrame, ProcessTrace, SourceFrame } from '../trace/process.js';
import { Binaries } from './binaries.js';
import type { Frame, Stacks } from './frame.js';
import { interleave, locationOf, nativeStep, pythonSteps, type Step, viaOf } from './location.js';
import { demangle } from './names.js';
import { symbolize } from './symbolize.js';

const UNKNOWN: SourceFrame = { function: undefined, file: undefined, line: undefined };

const stacksByProcess = new WeakMap<ProcessTrace, Stacks>();

/** A process's stacks. Frames that were not symbolised when packed are looked up in the binaries at hand. */
export function stacksOf(process: ProcessTrace): Stacks {
  let stacks = stacksByProcess.get(process);
  if (!stacks) {
    stacks = resolveStacks(process);
    stacksByProcess.set(process, stacks);
  }
  return stacks;
}

function resolveStacks(process: ProcessTrace): Stacks {
  const symbolsOf = memoize((module: ModuleInfo) => {
    const binary = new Binaries().find(module).match;
    return binary && symbolize(module, binary, unresolvedOffsets(process, module));
  });
  const stepsOfFrame = memoize(({ module, offset, source }: NativeFrame) => {
    const sources = source ?? (module && symbolsOf(module)?.get(offset));
    const isMain = module?.path === process.info.executable;
    return (sources?.length ? sources : [UNKNOWN]).map((each) => nativeStep(each, module, offset, isMain));
  });
  const stepsAt = (site: number) => {
    const { native, python } = process.site(site);
    return interleave(native.flatMap(stepsOfFrame), pythonSteps(python, process.info.directory));
  };
  const nameOf = memoize(demangle);
  const frameOf = (step: Step): Frame => ({
    function: step.function ? nameOf(step.function) : null,
    // A binary's file without a line only says whose code it is; its offset says more.
    file: step.module && !step.line ? null : (step.file ?? null),
    line: step.line ?? null,
    module: step.module?.path ?? null,
    offset: step.offset === undefined ? null : `0x${step.offset.toString(16)}`,
  });
  return {
    stack: memoize((site: number) => stepsAt(site).map(frameOf)),
    steps: stepsAt,
    location: memoize((site: number) => {
      const step = locationOf(stepsAt(site));
      return step ? frameOf(step) : null;
    }),
    isUsers: memoize((site: number) => locationOf(stepsAt(site))?.origin === 'user'),
    via: memoize((site: number) => viaOf(stepsAt(site))),
  };
}

/** All of a module's frames are resolved at once, because opening its symbols is the slow part. */
function* unresolvedOffsets(process: ProcessTrace, module: ModuleInfo): Iterable<number> {
  for (let site = 1; site <= process.siteCount; site++) {
    for (const frame of process.site(site).native) {
      if (frame.module === module && !frame.source) yield frame.offset;
    }
  }
}
