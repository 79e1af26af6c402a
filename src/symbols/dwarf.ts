import { spawnSync } from 'node:child_process';
import { normalize, resolve } from 'node:path';
import { findProgram } from '../native/programs.js';
import type { SourceFrame } from '../trace/process.js';
import { ElfFile } from './elf.js';
import { mendFirstFiles } from './line-table.js';

export interface DwarfReader {
  readonly path: string;
  readonly options: readonly string[];
  readonly isGnu: boolean;
}

const TIME_LIMIT_MS = 5 * 60_000;
const INTERRUPTIONS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'];

/** The installed program that turns addresses into source lines. Both are made to answer in one format. */
export function findDwarfReader(): DwarfReader | undefined {
  const llvm = findProgram('llvm-symbolizer');
  if (llvm) return { path: llvm, options: ['--output-style=GNU', '--no-demangle', '--inlines', '-a'], isGnu: false };
  const gnu = findProgram('addr2line');
  return gnu ? { path: gnu, options: ['-f', '-i', '-a'], isGnu: true } : undefined;
}

/** The source frames, innermost first, at those of the addresses that have a line. */
export function readLines(binary: string, addresses: readonly number[]): Map<number, SourceFrame[]> {
  const reader = findDwarfReader();
  if (!reader) return new Map();
  // At first addr2line gives an inlined function without a linkage name the name of the function around it.
  // Asked again, it gives the right one.
  const askings = reader.isGnu ? 2 : 1;
  // An absolute path cannot be taken for an option or a response file, and the input is only numbers.
  const ask = () =>
    spawnSync(reader.path, [...reader.options, '-e', resolve(binary)], {
      input: addresses.map((address) => `0x${address.toString(16)}\n`.repeat(askings)).join(''),
      env: { ...process.env, DEBUGINFOD_URLS: '', LLVM_SYMBOLIZER_OPTS: '' },
      stdio: ['pipe', 'pipe', 'ignore'],
      encoding: 'utf8',
      maxBuffer: 500 << 20,
      timeout: TIME_LIMIT_MS,
    });
  let run = ask();
  // A Ctrl-C that was meant for the recorded program reaches the whole process group.
  while (!run.error && run.signal && INTERRUPTIONS.includes(run.signal)) run = ask();
  const answers = parseAnswers(run.stdout ?? '');
  if (reader.isGnu) ElfFile.inspect(binary, (file) => mendFirstFiles(file, answers));
  return answers;
}

/** Each answer is the address, then a line with the function and a line with the place for every frame. */
function parseAnswers(output: string): Map<number, SourceFrame[]> {
  const answers = new Map<number, SourceFrame[]>();
  for (const answer of output.split(/^(?=0x[0-9a-f]+$)/m)) {
    const [address, ...lines] = answer.trimEnd().split('\n');
    const frames: SourceFrame[] = [];
    for (let at = 0; at + 1 < lines.length; at += 2) frames.push(parseFrame(lines[at] ?? '', lines[at + 1] ?? ''));
    // Without a line, the name is only that of the nearest symbol.
    if (frames.some((frame) => frame.line)) answers.set(Number(address), frames);
  }
  return answers;
}

function parseFrame(name: string, place: string): SourceFrame {
  const [, file, line] = /^(.*):(\d+)(?: \(discriminator \d+\))?$/.exec(place) ?? [];
  return {
    function: name === '??' ? undefined : name,
    file: file && file !== '??' ? normalize(file) : undefined,
    line: Number(line) || undefined,
  };
}
