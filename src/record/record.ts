import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { CutraceError, messageOf } from '../base/errors.js';
import { recorderPath } from '../native/parts.js';
import type { ProcessTrace } from '../trace/process.js';
import { noteEnding } from '../trace/raw/header.js';
import { driverFolder, driverProblem } from './driver.js';
import { recordingEnvironment } from './environment.js';
import { Job } from './job.js';
import { checkNotInCommand, checkPattern, expand, outputPattern, placement, prepareOutput } from './output.js';
import { type Packed, pack } from './pack.js';
import { inheritedDescriptors } from './procfs.js';
import { checkRunnable, keepingNohup, launch, type ProgramEnd } from './program.js';
import { RawFolder } from './raw-folder.js';
import { SignalRelay } from './signals.js';
import { Watchdog } from './watchdog.js';

export interface RecordOptions {
  /** May hold %r, %h and %p. */
  readonly output?: string;
  readonly rawDir?: string;
  readonly pack: boolean;
  readonly anonymize?: boolean;
  readonly allCalls?: boolean;
  readonly maxSize?: string;
  readonly driver?: string;
  /** In seconds. */
  readonly hangTimeout?: number;
}

export interface Listener {
  inform(message: string): void;
  warn(message: string): void;
}

export interface Recording {
  /** The program's exit status. */
  readonly status: number;
  readonly rawFolder: string;
  /** Empty if the program made no CUDA call. */
  readonly processes: readonly ProcessTrace[];
  /** Empty if the raw files were left as they are. */
  readonly packed: readonly Packed[];
}

interface Run extends ProgramEnd {
  readonly pid: number;
  /** The processes that were ended for making no progress, and when. */
  readonly killed: ReadonlyMap<number, number>;
}

/** Runs a command and its children under the recorder, and finishes their trace. */
export async function record(
  command: readonly string[],
  options: RecordOptions,
  listener: Listener,
): Promise<Recording> {
  const descriptors = inheritedDescriptors();
  const [name = ''] = command;
  checkRunnable(name);
  const pattern = outputPattern(options.output, name);
  if (options.pack) {
    checkPattern(pattern);
    checkNotInCommand(pattern, command);
  }
  const driver = options.driver === undefined ? undefined : driverFolder(options.driver);
  const recorder = recorderPath({ onBuild: () => listener.inform('building the recorder, which is needed only once') });

  const raw = RawFolder.claim(options.rawDir);
  const jobId = randomUUID();
  let job: Job | undefined;
  // It stays while the trace is packed: a launcher that ends a job, or an impatient user, signals more than once.
  const signals = new SignalRelay((signal, toGroup) => job?.relay(signal, toGroup));
  let spent: string[] = [];
  try {
    const env = recordingEnvironment({ ...options, recorder, driver, jobId, rawFolder: raw.path });
    listener.inform(`recording to ${raw.path}`);
    const program = await launch(keepingNohup(command), env, descriptors);
    job = new Job(jobId, program, raw);
    const run = { pid: program.pid, ...(await supervise(job, raw, options.hangTimeout, listener)) };

    const { processes, packed } = finish(raw, run, pattern, { ...options, driver }, listener);
    const running = processes.filter((process) => process.ending.kind === 'running').map(({ info }) => info.pid);
    if (running.length > 0) {
      listener.warn(`still running: pid ${running.join(', ')}; later calls go to ${raw.path}, for \`cutrace pack\``);
    } else if (packed.length > 0) spent = processes.map((process) => process.path);
    return { status: run.status, rawFolder: raw.path, processes, packed };
  } finally {
    raw.release(spent);
    signals.close();
  }
}

async function supervise(job: Job, raw: RawFolder, hangTimeout: number | undefined, listener: Listener) {
  let killed = new Map<number, number>();
  const onHang = () => {
    killed = job.kill();
    listener.warn(`the job made no progress for ${hangTimeout} s and was ended; \`cutrace check\` says where it hung`);
  };
  const watchdog = hangTimeout ? new Watchdog(raw, hangTimeout * 1000, onHang) : undefined;
  const end = await job.program.ended;
  await job.settle((pids) => listener.inform(`waiting for pid ${pids.join(', ')}, which outlived the command`));
  watchdog?.stop();
  return { ...end, killed };
}

function finish(raw: RawFolder, run: Run, pattern: string, options: RecordOptions, listener: Listener) {
  try {
    for (const process of raw.processes()) noteHowKilled(process, run);
    const processes = raw.processes();
    const problem = options.driver && driverProblem(options.driver, processes);
    if (problem) listener.warn(problem);
    if (processes.length === 0) listener.warn(noCallsMessage(expand(pattern, placement().rank, run.pid)));
    const settings = { anonymize: options.anonymize, onWarning: listener.warn };
    const outputs = options.pack ? [...byOutput(processes, pattern, run.pid)] : [];
    return { processes, packed: outputs.map(([path, group]) => pack(group, path, settings)) };
  } catch (error) {
    const remedy = `the program's status was ${run.status}, and its raw files remain in ${raw.path}`;
    throw new CutraceError(`${messageOf(error)}; ${remedy}`, { cause: error });
  }
}

function noCallsMessage(output: string): string {
  const stale = existsSync(output) ? ` (${output} is from an earlier run)` : '';
  return `the program made no CUDA calls, so no trace was written${stale}`;
}

/** With %r, each rank has a file. A launcher that itself used CUDA has no rank of its own, and joins the first. */
function byOutput(processes: readonly ProcessTrace[], pattern: string, pid: number): Map<string, ProcessTrace[]> {
  const rankOf = ({ info }: ProcessTrace) => (info.pid === pid ? undefined : info.rank);
  const firstRank = processes.map(rankOf).find((rank) => rank !== undefined) ?? placement().rank;
  const groups = new Map<string, ProcessTrace[]>();
  for (const process of processes) {
    const path = prepareOutput(pattern, rankOf(process) ?? firstRank, pid);
    groups.set(path, [...(groups.get(path) ?? []), process]);
  }
  return groups;
}

/** A killed process cannot say what ended it. */
function noteHowKilled({ ending, info, path }: ProcessTrace, run: Run): void {
  if (ending.kind !== 'abrupt') return;
  const stoppedAt = run.killed.get(info.pid);
  const time = ((stoppedAt ?? run.endedAt) - info.originEpochMs) * 1e6;
  if (stoppedAt) noteEnding(path, { kind: 'timeout', time });
  else if (info.pid === run.pid && run.signal) noteEnding(path, { kind: 'abrupt', signal: run.signal, time });
}
