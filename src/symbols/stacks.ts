import { memoize } from '../base/memoize.js';
import type { ModuleInfo, NativeFrame, ProcessTrace, SourceFrame } from '../trace/process.js';
import { Binaries } from './binaries.js';
import type { Frame, Stacks } from './frame.js';
import { type AttributedFrame, attributeNative, attributePython, interleave, locationOf, viaOf } from './location.js';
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
  const attribute = memoize(({ module, offset, source }: NativeFrame) => {
    const sources = source ?? (module && symbolsOf(module)?.get(offset));
    const isMain = module?.path === process.info.executable;
    return (sources?.length ? sources : [UNKNOWN]).map((each) => attributeNative(each, module, offset, isMain));
  });
  const attributed = (site: number) => {
    const { native, python } = process.site(site);
    return interleave(native.flatMap(attribute), attributePython(python, process.info.directory));
  };
  const nameOf = memoize(demangle);
  const frameOf = (frame: AttributedFrame): Frame => ({
    function: frame.function ? nameOf(frame.function) : null,
    // A binary's file without a line only says whose code it is; its offset says more.
    file: frame.module && !frame.line ? null : (frame.file ?? null),
    line: frame.line ?? null,
    module: frame.module?.path ?? null,
    offset: frame.offset === undefined ? null : `0x${frame.offset.toString(16)}`,
  });
  return {
    stack: memoize((site: number) => attributed(site).map(frameOf)),
    attributed,
    location: memoize((site: number) => {
      const frame = locationOf(attributed(site));
      return frame ? frameOf(frame) : null;
    }),
    isUsers: memoize((site: number) => locationOf(attributed(site))?.origin === 'user'),
    via: memoize((site: number) => viaOf(attributed(site))),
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
