// UPDATE_DOCS=1 rewrites the output that the pages show, instead of comparing it.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import test from 'ava';
import { CUTRACE, execute } from '../cli/run.js';

const pages = [
  'README.md',
  'traces/README.md',
  ...readdirSync('docs', { recursive: true })
    .filter((path) => path.endsWith('.md'))
    .map((path) => join('docs', path)),
];

/** The terminal sessions of a page that only read the recordings in traces/. */
function sessionsOf(text) {
  return [...text.matchAll(/(?<=```console\n).*?(?=```)/gs)]
    .map(([shown]) => ({ shown, commands: shown.match(/(?<=^\$ ).*/gm) ?? [] }))
    .filter(({ commands }) => commands.every((command) => /^cutrace (?!.* -o ).*traces\//.test(command)));
}

async function transcriptOf(commands) {
  let transcript = '';
  for (const command of commands) {
    const script = `cutrace() { "$0" "$CUTRACE" "$@"; }; { ${command}; } 2>&1`;
    const { stdout } = await execute('bash', ['-c', script, process.execPath], { cwd: '.', env: { CUTRACE } });
    transcript += `$ ${command}\n${stdout}`;
  }
  return transcript;
}

for (const page of pages.filter((path) => sessionsOf(readFileSync(path, 'utf8')).length > 0)) {
  test.serial(`${page} shows real output`, async (t) => {
    const original = readFileSync(page, 'utf8');
    let fresh = original;
    for (const { shown, commands } of sessionsOf(original)) {
      const transcript = await transcriptOf(commands);
      t.notRegex(transcript, /^cutrace: error/m);
      fresh = fresh.replace(`\`\`\`console\n${shown}\`\`\``, () => `\`\`\`console\n${transcript}\`\`\``);
    }
    if (process.env.UPDATE_DOCS) writeFileSync(page, fresh);
    else t.is(original, fresh);
  });
}

function anchorsOf(path) {
  const headings = readFileSync(path, 'utf8').match(/(?<=^#+ ).*/gm) ?? [];
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('links between pages lead somewhere', (t) => {
  const broken = pages.flatMap((page) => {
    const prose = readFileSync(page, 'utf8').replace(/```.*?```/gs, '');
    return [...prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)]
      .filter(([, path, anchor]) => {
        const target = path ? join(dirname(page), path) : page;
        return !existsSync(target) || (anchor !== '' && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`);
  });
  t.deepEqual(broken, []);
});
