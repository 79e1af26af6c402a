import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RAW_EXTENSION } from '../trace/file.js';
import { RECORDING_VARIABLE } from '../trace/launchers.js';
import { isAnotherUsers, liveProcesses, readProcFile, statusOf } from './procfs.js';
import { type Program, sendSignal } from './program.js';
import type { RawFolder } from './raw-folder.js';

const POLL_MS = 50;
/** How long the command's children may outlive it before the trace is finished without them. Some are daemons. */
const PATIENCE_MS = { recording: 10_000, other: 2_000 };

/** A running command and all that it started, whichever parent, group or session they have by now. */
export class Job {
  private commandEnded = false;
  private signalledSince = false;

  constructor(
    private readonly id: string,
    readonly program: Program,
    private readonly raw: RawFolder,
  ) {
    void program.ended.then(() => {
      this.commandEnded = true;
    });
  }

  /** Passes on a signal that this process received, unless the same sending has reached the program already. */
  relay(signal: NodeJS.Signals, toGroup: boolean): void {
    const { pid } = this.program;
    if (this.commandEnded) this.signalledSince = true;
    else if (!toGroup || statusOf(pid)?.group !== statusOf(process.pid)?.group) sendSignal(pid, signal);
  }

  /**
   * Stops every process before killing any, so that none reacts to another's end and the trace shows the hang.
   * The `spared` ones run on until `meanwhile` is done. Returns when each was found hung.
   */
  async kill(spared: readonly number[], meanwhile: () => Promise<unknown>): Promise<Map<number, number>> {
    const stopped = new Map<number, number>();
    for (let fresh = this.members(); fresh.length > 0; fresh = this.members().filter((pid) => !stopped.has(pid))) {
      for (const pid of fresh) {
        if (!spared.includes(pid)) sendSignal(pid, 'SIGSTOP');
        stopped.set(pid, Date.now());
      }
    }
    await meanwhile();
    for (const pid of spared) sendSignal(pid, 'SIGSTOP');
    for (const pid of stopped.keys()) sendSignal(pid, 'SIGKILL');
    return stopped;
  }

  /** Waits a while for what outlives the command, and calls `onLongWait` if that may take long. */
  async settle(onLongWait: (pids: readonly number[]) => void): Promise<void> {
    const start = performance.now();
    let announced = false;
    while (this.members().length > 0 && !this.signalledSince) {
      const recording = this.recording();
      const waited = performance.now() - start;
      if (waited > (recording.length > 0 ? PATIENCE_MS.recording : PATIENCE_MS.other)) return;
      if (waited > PATIENCE_MS.other && !announced) {
        announced = true;
        onLongWait(recording);
      }
      await sleep(POLL_MS);
    }
  }

  /** Why some live process may be calling CUDA with nothing to show for it in the raw folder. */
  hiddenProcess(): string | undefined {
    const names = this.raw.files().map((path) => `/${basename(path)}`);
    const recording = new Set(this.recording());
    for (const pid of this.members().filter((member) => !recording.has(member))) {
      const maps = readProcFile(pid, 'maps');
      if (maps === '' && isAnotherUsers(pid)) return `pid ${pid} runs as another user`;
      if (maps.includes('/libcuda.so') && !maps.includes('/libcutrace')) return `pid ${pid} runs without the recorder`;
      // A fork that has made no call yet still has its parent's file.
      if (maps.includes(RAW_EXTENSION) && !names.some((name) => maps.includes(name))) {
        return `the raw file of pid ${pid} was removed, or is another recording's`;
      }
    }
    return undefined;
  }

  /** A process is known by its environment or its parent; one that overwrote its title, by its raw file. */
  private members(): number[] {
    const marker = `${RECORDING_VARIABLE}=${this.id}`;
    const others = liveProcesses().filter(({ pid }) => pid !== process.pid);
    const members = new Set(this.commandEnded ? [] : [this.program.pid]);
    for (const pid of this.recording()) members.add(pid);
    for (const { pid } of others) {
      if (readProcFile(pid, 'environ').split('\0').includes(marker)) members.add(pid);
    }
    for (const member of members) {
      for (const { pid, parent } of others) if (parent === member) members.add(pid);
    }
    return [...members];
  }

  private recording(): number[] {
    return this.raw.files().flatMap((path) => {
      const name = basename(path);
      const pid = Number(name.split('-').at(-2));
      // A process has no mappings left while the driver cleans up after it, which can take seconds.
      const maps = readProcFile(pid, 'maps');
      return statusOf(pid) && (maps === '' || maps.includes(name)) ? [pid] : [];
    });
  }
}
