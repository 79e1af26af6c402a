import { CutraceError } from '../base/errors.js';
import { Binaries, type Binary } from '../symbols/binaries.js';
import { findDwarfReader } from '../symbols/dwarf.js';
import { originOfModule } from '../symbols/origin.js';
import { symbolize } from '../symbols/symbolize.js';
import { packTrace } from '../trace/pack.js';
import type { ModuleInfo, ProcessTrace, SourceFrame } from '../trace/process.js';
import { anonymizer } from './anonymize.js';

export interface PackSettings {
  readonly anonymize?: boolean;
  /** Folders in which to look for binaries and debug files. */
  readonly symbols?: readonly string[];
  readonly onWarning: (message: string) => void;
}

export interface Packed {
  readonly path: string;
  readonly bytes: number;
  readonly calls: number;
  readonly processes: number;
}

/** Writes processes to one file with their symbols resolved, so that it needs neither the binaries nor the machine. */
export function pack(processes: readonly ProcessTrace[], path: string, settings: PackSettings): Packed {
  const binaries = new Binaries(settings.symbols);
  const symbols = new Map<string, Map<number, SourceFrame[]>>();
  for (const [key, { module, offsets }] of unresolvedFrames(processes)) {
    const binary = binaryOf(module, binaries, settings.onWarning);
    if (binary) symbols.set(key, symbolize(module, binary, offsets));
  }
  const { bytes, calls } = packTrace({ processes }, path, {
    symbols: ({ module, offset, source }) => {
      const found = module && symbols.get(keyOf(module))?.get(offset);
      return found?.length || !source ? found : source;
    },
    rewrite: settings.anonymize ? anonymizer(processes) : undefined,
  });
  return { path, bytes, calls, processes: processes.length };
}

function keyOf(module: ModuleInfo): string {
  return `${module.buildId} ${module.path}`;
}

/**
 * The frames without a source line, by binary: ranks share their binaries, and each is read once. That includes frames
 * that were packed with only a name, for which better symbols may be at hand now.
 */
function unresolvedFrames(processes: readonly ProcessTrace[]) {
  const byBinary = new Map<string, { module: ModuleInfo; offsets: Set<number> }>();
  for (const process of processes) {
    const frames = new Set(Array.from({ length: process.siteCount }, (_, at) => process.site(at + 1).native).flat());
    for (const { module, offset, source } of frames) {
      if (!module || source?.some((frame) => frame.line)) continue;
      const entry = byBinary.get(keyOf(module)) ?? { module, offsets: new Set() };
      byBinary.set(keyOf(module), entry);
      entry.offsets.add(offset);
    }
  }
  return byBinary;
}

/** Only the user's own binaries are worth a word: on another machine, every system library is another build. */
function binaryOf(module: ModuleInfo, binaries: Binaries, warn: (message: string) => void): Binary | undefined {
  const { match, others } = binaries.find(module);
  if (originOfModule(module.path) !== 'user') return match;
  const [other] = others;
  if (other && !match?.hasDebugInfo) {
    const problem = `${other.path} has build id ${other.buildId || '(none)'}, but the recorded program had ${module.buildId || '(none)'}`;
    if (binaries.isSupplied(other)) throw new CutraceError(problem);
    warn(`${problem}, so its symbols were not used`);
  } else if (!match) {
    warn(`${module.path} is not here, so it gets no source lines; \`cutrace pack --symbols DIR\` can add them`);
  } else if (match.hasDebugInfo && !findDwarfReader()) {
    warn(`${module.path} gets no source lines, because neither llvm-symbolizer nor addr2line is installed`);
  }
  return match;
}
