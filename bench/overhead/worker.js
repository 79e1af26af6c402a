import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

/** Runs a command. Rejects, with its stderr, unless it succeeds. */
export function launch({ command: [program, ...args], env }) {
  const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'ignore', 'pipe'] });
  return Promise.all([once(child, 'close'), text(child.stderr)]).then(([[status, signal], errors]) => {
    if (status !== 0) throw new Error(`${[program, ...args].join(' ')} ended with ${signal ?? status}\n${errors}`);
  });
}

/**
 * Starts a process that measures one round whenever it is asked, and waits for its first, which only warms it up.
 * They talk through a socket, because profilers come between us and its standard streams.
 */
export async function startWorker({ command, env }, socketPath) {
  const server = createServer().listen(socketPath);
  const finished = launch({ command: [...command, socketPath], env });
  const [socket] = await Promise.race([once(server, 'connection'), finished]);
  server.close();
  const lines = createInterface(socket)[Symbol.asyncIterator]();
  const answer = async () => JSON.parse((await lines.next()).value ?? (await finished));
  await answer();
  return {
    measure() {
      socket.write('.');
      return answer();
    },
    stop() {
      socket.end();
      return finished;
    },
  };
}
