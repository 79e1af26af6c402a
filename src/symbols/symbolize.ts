import type { ModuleInfo, SourceFrame } from '../trace/process.js';
import type { Binary } from './binaries.js';
import { readLines } from './dwarf.js';
import { ElfFile } from './elf.js';
import { originOfModule } from './origin.js';

/** The source frames at each of a module's return addresses, innermost first; none where nothing is known. */
export function symbolize(module: ModuleInfo, binary: Binary, offsets: Iterable<number>): Map<number, SourceFrame[]> {
  // A return address can belong to the next line, or even the next function. The byte before it is the call's.
  const calls = [...new Set(offsets)].filter((offset) => offset > 0).map((offset) => offset - 1);
  calls.sort((a, b) => a - b);
  const names = ElfFile.inspect(binary.path, (file) => file.functionsAt(calls));
  // Lines in the C library or the interpreter are slow to read and help nobody.
  const wantsLines = binary.hasDebugInfo && originOfModule(module.path) !== 'system';
  const lines = wantsLines ? readLines(binary.path, calls) : undefined;
  return new Map(
    calls.map((call) => {
      const name = names?.get(call);
      return [call + 1, lines?.get(call) ?? (name ? [{ function: name, file: undefined, line: undefined }] : [])];
    }),
  );
}
