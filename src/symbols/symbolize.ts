import type { ModuleInfo, SourceFrame } from '../trace/process.js';
import type { Binary } from './binaries.js';
import { readLines } from './dwarf.js';
import { ElfFile } from './elf.js';
import { originOfModule } from './origin.js';
import { recognizeCudaCode } from './stripped.js';

/** The source frames at each of a module's return addresses, innermost first; none where nothing is known. */
export function symbolize(module: ModuleInfo, binary: Binary, offsets: Iterable<number>): Map<number, SourceFrame[]> {
  // A return address can belong to the next line, or even the next function. The byte before it is the call's.
  const calls = [...new Set(offsets)].filter((offset) => offset > 0).map((offset) => offset - 1);
  calls.sort((a, b) => a - b);
  const symbols = ElfFile.inspect(binary.path, (file) => namesAt(file, calls));
  // Lines in the C library or the interpreter are slow to read and help nobody.
  const wantsLines = binary.hasDebugInfo && originOfModule(module.path) !== 'system';
  const lines = wantsLines ? readLines(binary.path, calls) : undefined;
  return new Map(
    calls.map((call) => {
      const symbol = symbols?.get(call);
      return [call + 1, lines?.get(call) ?? (symbol ? [symbol] : [])];
    }),
  );
}

function namesAt(file: ElfFile, addresses: readonly number[]): Map<number, SourceFrame> {
  const names = file.functionsAt(addresses);
  const unnamed = addresses.filter((address) => !names.has(address));
  const frames = recognizeCudaCode(file, unnamed);
  for (const [address, name] of names) frames.set(address, { function: name, file: undefined, line: undefined });
  return frames;
}
