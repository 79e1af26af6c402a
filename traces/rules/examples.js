// The examples on the rules' pages, as data and as one program. `node examples.js` prints that program's source.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const PAGES = new URL('../../docs/rules/', import.meta.url);

/** A page's two examples: `{ name, rule, code, firstLine, reportedLine }`, with lines as numbered in the page. */
export function examplesOf(rule) {
  const page = readFileSync(new URL(`${rule}.md`, PAGES), 'utf8');
  return [...page.matchAll(/(?<=## (Faulty|Corrected)\n\n```cpp\n)[^`]*/g)].map((match) => {
    const [code, heading] = match;
    const firstLine = page.slice(0, match.index).split('\n').length;
    const marked = code.split('\n').findIndex((line) => line.endsWith('// reported here'));
    const name = heading === 'Faulty' ? rule : `${rule}.fixed`;
    return { name, rule, code, firstLine, reportedLine: marked < 0 ? undefined : firstLine + marked };
  });
}

/** `examples NAME` runs one, and `examples` lists them. Their source lines are those of the pages. */
function program() {
  const rules = readdirSync(PAGES).flatMap((file) => /^([a-z-]+)\.md$/.exec(file)?.[1] ?? []);
  const examples = rules.flatMap(examplesOf);
  const bodies = examples.map(({ rule, code, firstLine }, at) => {
    const body = code.replace('int main()', 'void main()');
    return `namespace example${at} {\n#line ${firstLine} "${rule}.md"\n${body}}`;
  });
  const choices = examples.map(
    ({ name }, at) => `  if (argc < 2) puts("${name}"); else if (!strcmp(argv[1], "${name}")) example${at}::main();`,
  );
  const main = ['#line 1 "examples.cu"', 'int main(int argc, char **argv) {', ...choices, '}'];
  return ['#include "prelude.cuh"', ...bodies, ...main].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(program());
