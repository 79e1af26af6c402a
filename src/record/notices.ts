/** Hears what the recorder tells of each process besides its raw file. native/interpose/session/notice.c sends it. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Variables } from '../trace/launchers.js';

export interface Notice {
  readonly pid: number;
  readonly rank: number | undefined;
  /** In milliseconds since 1970. */
  readonly heardAt: number;
  /** `file` for one that is recording, `errno` for a failure, and the launchers' variables for an idle rank. */
  readonly fields: Variables;
}

const ADDRESS_LENGTH = 108;
const LONGEST_NOTICE = 1 << 16;
/** For a process that was stopped in the middle of its notice. */
const PATIENCE_MS = 1000;

export class Notices {
  /** Any user can see this name, so only a notice that has the job's id counts. */
  readonly name = randomBytes(16).toString('hex');
  readonly recording: Notice[] = [];
  readonly failures: Notice[] = [];
  /** The last to exit of each rank and size, which is the outermost of its processes. */
  readonly idle = new Map<string, Notice>();
  private readonly address = `\0cutrace-${this.name}`.padEnd(ADDRESS_LENGTH, '-');
  private readonly server = createServer((socket) => this.hear(socket));
  private readonly open = new Set<Socket>();

  constructor(private readonly jobId: string) {}

  async listen(): Promise<void> {
    await once(this.server.listen({ path: this.address, backlog: 4096 }), 'listening');
    this.server.on('error', () => undefined);
  }

  /** Waits for the notices that were sent before now. Connections are accepted in order, so one's own comes last. */
  async drain(): Promise<void> {
    if (!this.server.listening) return;
    await once(connect(this.address).end().resume(), 'close');
    const closed = [...this.open].map((socket) => new Promise((resolve) => socket.once('close', resolve)));
    await Promise.race([Promise.all(closed), sleep(PATIENCE_MS, undefined, { ref: false })]);
  }

  close(): void {
    this.server.close();
    for (const socket of this.open) socket.destroy();
  }

  private hear(socket: Socket): void {
    let text = '';
    this.open.add(socket);
    socket.setEncoding('utf8').on('error', () => undefined);
    socket.on('data', (more: string) => {
      text += more;
      if (text.length > LONGEST_NOTICE) socket.destroy();
    });
    socket.on('close', () => {
      this.open.delete(socket);
      this.take(text);
    });
  }

  private take(text: string): void {
    const pairs = [...text.matchAll(/([^\0]*)\0([^\0]*)\0/gy)].map(([, name, value]) => [name, value]);
    const { job, kind, pid, rank, ...fields }: Variables = Object.fromEntries(pairs);
    if (job !== this.jobId) return;
    const notice = { pid: Number(pid), rank: rank ? Number(rank) : undefined, heardAt: Date.now(), fields };
    if (kind === 'recording' && fields.file) this.recording.push(notice);
    if (kind === 'failure') this.failures.push(notice);
    if (kind === 'idle') this.idle.set(JSON.stringify([rank, fields]), notice);
  }
}
