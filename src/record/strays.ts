/** Looks out for processes of a job that use the GPU without the recorder, as one with a scrubbed environment does. */
import { liveProcesses, readProcFile } from './procfs.js';

/** Looks grow rarer as the job grows older. */
const INTERVAL_MS = { first: 250, last: 10_000, shareOfAge: 0.1 };
/** Mapped by a process that has made a context. Loading the driver, or asking about devices, maps none. */
const CONTEXT_MAPPING = '/dev/nvidia-uvm';
const RECORDER = '/libcutrace';

export class Strays {
  /** The name of each, by pid. */
  readonly found = new Map<number, string>();
  private readonly start = performance.now();
  private timer = this.lookLater();

  constructor(private readonly commandPid: number) {}

  stop(): void {
    clearTimeout(this.timer);
  }

  private lookLater(): NodeJS.Timeout {
    const { first, last, shareOfAge } = INTERVAL_MS;
    return setTimeout(() => this.look(), Math.min(last, first + shareOfAge * (performance.now() - this.start)));
  }

  private look(): void {
    const live = liveProcesses();
    const family = new Set([this.commandPid]);
    for (const pid of family) {
      for (const other of live) if (other.parent === pid) family.add(other.pid);
      if (isStray(pid)) this.found.set(pid, readProcFile(pid, 'comm').trim());
    }
    this.timer = this.lookLater();
  }
}

/** Reading a process's mappings can hold it up, so its environment is asked first. */
function isStray(pid: number): boolean {
  if (readProcFile(pid, 'environ').includes(RECORDER)) return false;
  const maps = readProcFile(pid, 'maps');
  return maps.includes(CONTEXT_MAPPING) && !maps.includes(RECORDER);
}
