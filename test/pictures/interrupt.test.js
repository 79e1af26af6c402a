import { readdirSync, watch } from 'node:fs';
import test from 'ava';
import { APP, workplace } from '../record/cli.js';

test('Ctrl-C while an export is written leaves no file', async (t) => {
  const { run, start, folder } = workplace(t);
  await run(['record', '--no-pack', '--raw-dir', 'raw', APP, 'much']);
  const { child, finished } = start(['export', 'raw', '-o', 'out.pftrace']);
  const watcher = watch(folder, (_, name) => name.endsWith('.partial') && !child.killed && child.kill('SIGINT'));
  const { status, stderr } = await finished;
  watcher.close();
  t.is(status, 130);
  t.regex(stderr, /out.pftrace was not written/);
  t.deepEqual(readdirSync(folder).sort(), ['raw', 'tmp']);
});
