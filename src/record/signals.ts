import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const RELAYED: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGUSR1', 'SIGUSR2'];

/** Slurm, systemd and timeout(1) signal a job's processes one by one. Deliveries this close together are one. */
const SAME_SENDING_MS = 50;

/**
 * Catches the signals that would end this process, and tells whether each went to its whole process group.
 *
 * A program must get a signal once. Ctrl-C and most launchers signal the group, which the program is in, while `kill`
 * and `docker stop` signal only this process. Node does not say who sent a signal, so an idle `cat` stands in the group
 * as a witness: it dies of exactly those that the program received too.
 */
export class SignalRelay {
  private witness: ChildProcess | undefined;
  private readonly witnessedAt = new Map<NodeJS.Signals, number>();
  private readonly catcher = (signal: NodeJS.Signals) => void this.relay(signal);

  constructor(private readonly onSignal: (signal: NodeJS.Signals, toGroup: boolean) => void) {
    for (const signal of RELAYED) process.on(signal, this.catcher);
    this.placeWitness();
  }

  close(): void {
    for (const signal of RELAYED) process.off(signal, this.catcher);
    this.witness?.removeAllListeners('exit').kill('SIGKILL');
    this.witness = undefined;
  }

  private placeWitness(): void {
    const witness = spawn('/bin/sh', ['-c', 'ulimit -c 0; exec cat'], {
      env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    const dismiss = () => {
      if (this.witness === witness) this.witness = undefined;
    };
    this.witness = witness;
    witness.stdin?.on('error', () => undefined);
    witness.on('error', dismiss).on('exit', (_, signal) => {
      dismiss();
      if (!signal) return;
      this.witnessedAt.set(signal, performance.now());
      this.placeWitness();
    });
  }

  private async relay(signal: NodeJS.Signals): Promise<void> {
    const caughtAt = performance.now();
    await sleep(SAME_SENDING_MS);
    await this.hearWitness();
    this.onSignal(signal, (this.witnessedAt.get(signal) ?? Number.NEGATIVE_INFINITY) > caughtAt - SAME_SENDING_MS);
  }

  /** A witness with a fatal signal pending cannot echo, however busy the machine is. */
  private hearWitness(): Promise<unknown> | undefined {
    const { witness } = this;
    if (!witness) return undefined;
    return new Promise((resolve) => {
      const heard = () => resolve(witness.off('exit', heard));
      witness.once('exit', heard).stdout?.once('data', heard);
      witness.stdin?.write('\n');
    });
  }
}
