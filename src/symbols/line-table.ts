/**
 * Mends a fault of addr2line's (binutils 2.40 has it). In a DWARF 5 line table each run of code begins in file 1, and
 * addr2line takes that for file 0, the one given to the compiler. An inline function from a header then gets the right
 * line in the wrong file, and under nvcc that is a temporary file.
 */
import { basename } from 'node:path';
import type { SourceFrame } from '../trace/process.js';
import { type ElfFile, firstNotBelow } from './elf.js';
import { type Row, unitsOf } from './line-program.js';

/** Corrects the innermost frame of each answer that has the fault. Throws on a table that it cannot read. */
export function mendFirstFiles(file: ElfFile, answers: Map<number, SourceFrame[]>): void {
  const [lines, strings] = ['.debug_line', '.debug_line_str'].map((name) => file.section(name));
  if (!lines || !strings) return;
  const addresses = [...answers.keys()].sort((a, b) => a - b);
  const named = new Set([...answers.values()].map((frames) => basename(frames[0]?.file ?? '')));
  const texts = file.contents(strings);

  for (const { version, files, rows } of unitsOf(file.contents(lines), texts)) {
    const [wrong, right] = files;
    if (version !== 5 || !wrong || !right || wrong === right || !named.has(basename(wrong))) continue;
    for (const [start, end] of rangesInFirstFile(rows)) {
      for (const address of addresses.slice(firstNotBelow(addresses, start), firstNotBelow(addresses, end))) {
        const [frame, ...outer] = answers.get(address) ?? [];
        if (frame && basename(frame.file ?? '') === basename(wrong))
          answers.set(address, [{ ...frame, file: right }, ...outer]);
      }
    }
  }
}

/** The addresses from the start of each run of code to where its program first names a file. */
function* rangesInFirstFile(rows: Iterable<Row>): Iterable<[start: number, end: number]> {
  let start: number | undefined;
  let fileWasSet = false;
  for (const { address, setsFile, ends } of rows) {
    fileWasSet ||= setsFile;
    if (!fileWasSet) start ??= address;
    if (fileWasSet || ends) {
      // The linker moves the code that it discards to address 0.
      if (start) yield [start, address];
      start = undefined;
    }
    if (ends) fileWasSet = false;
  }
}
