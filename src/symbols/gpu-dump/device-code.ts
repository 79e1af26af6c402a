/** Source lines of a GPU's code, from the line table that nvcc's -lineinfo and Triton put in a module. */
import type { DeviceFrame } from '../../trace/gpu-dump.js';
import type { ElfFile } from '../elf.js';
import { type Row, unitsOf } from '../line-program.js';

/** Innermost first, through the calls that were inlined there. The module's addresses must have been relocated. */
export function sourceAt(module: ElfFile, address: number): DeviceFrame[] {
  const table = module.section('.debug_line');
  for (const { files, rows } of table ? unitsOf(module.contents(table)) : []) {
    let sequence: Row[] = [];
    for (const row of rows) {
      const last = sequence.at(-1);
      if (last && last.address <= address && address < row.address) return framesOf(sequence, files);
      if (row.ends) sequence = [];
      else sequence.push(row);
    }
  }
  return [];
}

function framesOf(sequence: readonly Row[], files: readonly string[]): DeviceFrame[] {
  const frames: DeviceFrame[] = [];
  for (let number = sequence.length, row = sequence.at(-1); row; row = sequence[number - 1]) {
    const file = files[row.file];
    if (file && row.line > 0) frames.push({ file, line: row.line });
    number = row.inlinedAt < number ? row.inlinedAt : 0;
  }
  return frames;
}
