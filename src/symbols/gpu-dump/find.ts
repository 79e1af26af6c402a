/** A process's GPU core dump: as a packed trace holds it, or read from the file that a raw one names. */
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { reasonOf } from '../../base/errors.js';
import type { Call } from '../../trace/call.js';
import type { GpuDump } from '../../trace/gpu-dump.js';
import type { ProcessTrace } from '../../trace/process.js';
import { ElfFile } from '../elf.js';
import { CoreFile } from './core-file.js';
import { hasBegunDump } from './dumper.js';

/** How a dump begins: ELF, 64-bit, little-endian, version 1, CUDA's ABI. Its type, ET_CORE, is at 16. */
const SIGNATURE = /^7f454c46020101(33|41).{16}0400be00$/;
const SIGNATURE_BYTES = 20;
const A_WHOLE_ONE = `7f454c4602010133${'0'.repeat(16)}0400be00`;
/** A dump's time is in whole seconds, and a file server's clock is its own. */
const CLOCK_SLACK_MS = 2000;

const USER_TRIGGER = 'env.CUDA_ENABLE_USER_TRIGGERED_COREDUMP';

const known = new WeakMap<ProcessTrace, GpuDump>();

/** Undefined unless one was asked for. */
export function gpuDumpOf(process: ProcessTrace): GpuDump | undefined {
  const { gpuDump } = process;
  if (gpuDump?.state !== 'armed') return gpuDump;
  const dump = known.get(process) ?? read(process, gpuDump);
  known.set(process, dump);
  return dump;
}

/** The driver aborts a process of which it has taken a dump, so that is no crash of the program's. */
export function isAbortedByDump(process: ProcessTrace): boolean {
  const state = gpuDumpOf(process)?.state;
  return state === 'read' || state === 'damaged';
}

/** The driver took a dump of this process for a fault. One that is damaged says no more than that. */
export function hasDumpedFault(process: ProcessTrace): boolean {
  const grids = gpuDumpOf(process)?.grids ?? [];
  if (grids.some(({ exception }) => exception !== 0)) return true;
  const mayBeAskedFor = process.ending.kind !== 'abrupt' || process.properties.has(USER_TRIGGER);
  return isAbortedByDump(process) && !mayBeAskedFor;
}

/** Where the file is now, if anywhere. Raw files may have been moved, together with their dumps. */
export function findDump({ gpuDump, path, info }: ProcessTrace): string | undefined {
  if (!gpuDump?.file || gpuDump.state === 'absent') return undefined;
  const places = [join(dirname(path), basename(gpuDump.file)), resolve(info.directory, gpuDump.file)];
  return places.find(isFile);
}

/** The driver dumps no other process. A launcher often initialises CUDA and goes no further. */
export function hasHadContext(process: ProcessTrace): boolean {
  return someCall(process, ({ context }) => context !== 0);
}

function someCall(process: ProcessTrace, test: (call: Call) => boolean): boolean {
  const cursor = process.cursor();
  for (let call = cursor.next(); call; call = cursor.next()) if (call.kind === 'call' && test(call)) return true;
  return false;
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function read(process: ProcessTrace, armed: GpuDump): GpuDump {
  const path = findDump(process);
  const { ending } = process;
  const signal = ending.kind === 'abrupt' ? ending.signal : undefined;
  // Only these endings can be a dump's doing, so for any other nothing is amiss if there is none.
  const isDue = ending.kind === 'timeout' ? hasHadContext(process) : signal === 'SIGABRT';
  // The driver's own calls show the fault, whatever has become of the file. Looking for them takes a pass.
  let begun: boolean | undefined;
  const hasBegun = (): boolean => (begun ??= ending.kind === 'abrupt' && hasBegunDump(process));
  const lacking = (state: GpuDump['state'], problem: string, matters = isDue): GpuDump => ({
    state: hasBegun() ? 'damaged' : state,
    file: path ? resolve(path) : '',
    grids: [],
    ...((matters || hasBegun()) && { problem }),
  });
  if (armed.problem) return lacking('absent', armed.problem, true);
  if (!path && hasBegun()) {
    return lacking('damaged', `the driver began a GPU dump, but ${signal ?? 'a signal'} ended the process without one`);
  }
  if (!path) return lacking('absent', whyAbsent(process, armed));

  const named = `the GPU dump ${basename(path)}`;
  let start: string;
  try {
    start = startOf(path);
  } catch (error) {
    return lacking('unusable', `${named} cannot be read: ${reasonOf(error)}`, true);
  }
  if (!SIGNATURE.test(start + A_WHOLE_ONE.slice(start.length))) {
    return lacking('unusable', `${named} is not a core dump of CUDA's, or is compressed`, true);
  }
  const found = ElfFile.inspect(path, (file) => {
    const core = new CoreFile(file);
    return core.isWhole ? { isOwn: isOf(process, core), grids: core.grids() } : undefined;
  });
  if (found?.isOwn) return { state: 'read', file: resolve(path), grids: found.grids };
  // A cut dump names no context, and a file that the user has named may be the same for all processes of a job.
  const isCutOwn =
    !found && (isDue || ending.kind === 'running' || basename(path).startsWith(process.info.id) || hasBegun());
  if (!isCutOwn || !mayBeOf(process, statSync(path).mtimeMs))
    return lacking('unusable', `${named} is another process's`);
  if (ending.kind === 'running') return lacking('absent', `${named} is still being written`, true);
  return lacking(
    'damaged',
    `${named} is cut short or damaged, as when the disk is full or a launcher ends the job`,
    true,
  );
}

function whyAbsent({ ending }: ProcessTrace, { file, pipe }: GpuDump): string {
  if (file.startsWith('|')) return 'CUDA_COREDUMP_FILE sends the GPU dump to a command';
  if (ending.kind !== 'timeout') {
    return `no GPU dump was found as ${basename(file)}: the process did not end for a fault on the GPU, or the driver could write none`;
  }
  return pipe ? 'the driver took no GPU dump when it was asked to' : 'the driver was not set up to dump a hung process';
}

function startOf(path: string): string {
  const [descriptor, bytes] = [openSync(path, 'r'), Buffer.alloc(SIGNATURE_BYTES)];
  try {
    return bytes.toString('hex', 0, readSync(descriptor, bytes));
  } finally {
    closeSync(descriptor);
  }
}

function mayBeOf({ info }: ProcessTrace, writtenAt: number | undefined): boolean {
  return writtenAt === undefined || writtenAt >= info.originEpochMs - CLOCK_SLACK_MS;
}

/** A dump names no process, but its contexts have the handles that the program was given. */
function isOf(process: ProcessTrace, { time, contexts }: CoreFile): boolean {
  const namesOne = ({ context, args }: Call) => [context, ...args].some((handle) => contexts.includes(handle));
  return mayBeOf(process, time) && (contexts.length === 0 || someCall(process, namesOne));
}
