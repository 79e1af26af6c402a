import test from 'ava';
import { folderWith } from '../helpers/folder.js';
import { CUTRACE, cutrace, execute, program } from './run.js';

const { main, freeAgain } = program({ command: ['app\x1b]0;title\x07'] });
const evil = main.thread({ name: '\x1b[2J\u202e' });
evil.call('cuCtxSetCurrent', { ctx: main.context });
freeAgain(evil);
for (let launch = 0; launch < 5000; launch++) main.call('cuCtxSynchronize');
const trace = main.pack();

test('every command has an example in its help', async (t) => {
  const { status, stdout } = await cutrace(['--help']);
  const names = Array.from(stdout.split('Commands:')[1].matchAll(/^ {2}(?!help)([a-z]+) /gm), ([, name]) => name);
  t.is(status, 0);
  t.true(names.includes('check'));
  for (const name of names) t.regex((await cutrace([name, '--help'])).stdout, new RegExp(`\\$ .*cutrace ${name}`));
});

const refusals = [
  [['chek'], /unknown command 'chek' \(Did you mean check\?\)/],
  [['check'], /missing required argument 'trace'/],
  [['check', '--format', 'xml', trace], /Allowed choices are text, json, sarif, sarif-full, junit/],
  [['check', 'missing.cutrace'], /cannot read missing.cutrace: no such file/],
  [['stats', CUTRACE], /is not a cutrace trace/],
  [['show', '--range', '9-3', trace], /Expected an index or a range/],
  [['replay', '--at', '1', '--context', '1', trace], /cannot be used with/],
  [['explain', 'dubble-free'], /unknown rule "dubble-free"; did you mean "double-free"\?/],
];

for (const [args, message] of refusals) {
  test(`one line and status 2: ${message.source}`, async (t) => {
    const { status, stdout, stderr } = await cutrace(args);
    t.deepEqual({ status, stdout }, { status: 2, stdout: '' });
    t.regex(stderr, /^cutrace: error: .*\n$/);
    t.regex(stderr, message);
  });
}

const shell = (script) =>
  execute('bash', ['--norc', '-o', 'pipefail', '-c', script, 'bash', process.execPath, CUTRACE, trace]);

test('a reader that leaves early ends the output quietly', async (t) => {
  const { status, stdout, stderr } = await shell('"$1" "$2" show --format jsonl "$3" | head -1');
  t.deepEqual([status, JSON.parse(stdout).function, stderr], [0, 'cuInit', '']);
});

test('a slow reader gets everything', async (t) => {
  const { stdout } = await shell('"$1" "$2" show --format jsonl "$3" | (sleep 1; wc -l)');
  t.is(Number(stdout), 5006);
});

test('a full disk is a failure', async (t) => {
  const { status, stderr } = await shell('"$1" "$2" stats "$3" > /dev/full');
  t.is(status, 2);
  t.regex(stderr, /^cutrace: error: cannot write the output: no space left/);
});

test('a pipe gets no control character, from us or from the trace', async (t) => {
  for (const args of [['check'], ['stats'], ['replay', '--at', '5']]) {
    const { stdout } = await cutrace([...args, trace]);
    t.regex(stdout, /\\u001b/);
    t.notRegex(stdout.replaceAll('\n', ''), /[\p{Cc}\p{Bidi_Control}]/u);
  }
});

test('FORCE_COLOR gives colour, but not against NO_COLOR, nor to JSON', async (t) => {
  const isColoured = async (env, ...args) =>
    (await cutrace(['check', trace, ...args], { env, cwd: folderWith(t) })).stdout.includes('\x1b');
  t.true(await isColoured({ FORCE_COLOR: '1' }));
  t.false(await isColoured({ FORCE_COLOR: '1', NO_COLOR: '1' }));
  t.false(await isColoured({ FORCE_COLOR: '1' }, '--format', 'json'));
});
