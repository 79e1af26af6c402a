/** The real dumps in traces/dumps, and copies of them that the stand-in driver can pass for its own. */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { ElfFile } from '../../dist/symbols/elf.js';
import { folderWith } from '../helpers/folder.js';

const TIME_IN_METADATA = 28;

export function realDump(name) {
  return brotliDecompressSync(readFileSync(new URL(`../../traces/dumps/${name}.cudacore.br`, import.meta.url)));
}

export function fileWith(t, bytes) {
  const path = join(folderWith(t), 'dump');
  writeFileSync(path, bytes);
  return path;
}

export function sectionsOf(t, bytes) {
  return ElfFile.inspect(fileWith(t, bytes), ({ sections }) => sections);
}

/** `kernel` takes the place of the dump's own name, so it has 15 letters too. */
export function adoptedDump(t, name, kernel, { context = 'CONTEXT!', time = Date.now() + 600_000 } = {}) {
  const bytes = Buffer.from(realDump(name).toString('latin1').replaceAll('_Z5visitP5State', kernel), 'latin1');
  const sections = sectionsOf(t, bytes);
  const offsetOf = (start) => sections.find((section) => section.name.startsWith(start)).offset;
  bytes.write(context, offsetOf('.cudbg.ctxtbl'));
  bytes.writeUInt32LE(Math.floor(time / 1000), offsetOf('.cudbg.meta') + TIME_IN_METADATA);
  return bytes;
}
