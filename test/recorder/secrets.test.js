// The reader blanks secrets too, so these look at the raw file's own bytes.
import { readFileSync } from 'node:fs';
import test from 'ava';
import { secretCases } from '../trace/secret-cases.js';
import { program, recorded } from './recording.js';

async function rawFileOf(t, args, env) {
  const { files } = await recorded(t, [program('life'), 'plain', ...args], { env });
  return readFileSync(files[0], 'latin1');
}

/** Process.command is field 6, and the executable that follows it field 7. */
const encoded = (words) => `${words.map((word) => `\x32${String.fromCharCode(word.length)}${word}`).join('')}\x3a`;

for (const [command, kept] of secretCases) {
  test(`records ${kept.join(' ')}`, async (t) => {
    t.true((await rawFileOf(t, command)).includes(encoded(['plain', ...kept])));
  });
}

test("a kept variable's value is blanked too", async (t) => {
  const raw = await rawFileOf(t, [], { PYTORCH_ALLOC_CONF: 'token:SECRET,expandable_segments:True' });
  t.true(raw.includes('token:***,expandable_segments:True'));
});

test('a token that the limit on a command would cut in two is left out', async (t) => {
  const room = 16384 - `${program('life')} plain `.length;
  const raw = await rawFileOf(t, ['x'.repeat(room - 25), `hf_${'SECRET'.repeat(6)}`]);
  t.true(raw.includes('x'.repeat(room - 25)));
  t.false(raw.includes('SECRET'));
});
