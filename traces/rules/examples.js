// The examples on the rules' pages, as data and as one program. `node examples.js` prints that program's source;
// examples.cu holds each example as it was printed for its recording.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const PAGES = new URL('../../docs/rules/', import.meta.url);

/** A page's two examples: `{ name, rule, code, firstLine }`. */
export function examplesOf(rule) {
  const page = readFileSync(new URL(`${rule}.md`, PAGES), 'utf8');
  return [...page.matchAll(/(?<=## (Faulty|Corrected)\n\n```cpp\n)[^`]*/g)].map((match) => {
    const [code, heading] = match;
    const firstLine = page.slice(0, match.index).split('\n').length;
    const name = heading === 'Faulty' ? rule : `${rule}.fixed`;
    return { name, rule, code, firstLine };
  });
}

/** An example as it stands in the program, where each has a namespace of its own. */
export function bodyOf({ code }) {
  return code.replace('int main()', 'void main()');
}

/** `examples NAME` runs one, and `examples` lists them. Their source lines are those of the pages. */
function program() {
  const rules = readdirSync(PAGES).flatMap((file) => /^([a-z-]+)\.md$/.exec(file)?.[1] ?? []);
  const examples = rules.flatMap(examplesOf);
  const bodies = examples.map(
    (example, at) => `namespace example${at} {\n#line ${example.firstLine} "${example.rule}.md"\n${bodyOf(example)}}`,
  );
  const choices = examples.map(
    ({ name }, at) => `  if (argc < 2) puts("${name}"); else if (!strcmp(argv[1], "${name}")) example${at}::main();`,
  );
  const main = ['#line 1 "examples.cu"', 'int main(int argc, char **argv) {', ...choices, '}'];
  return ['#include "prelude.cuh"', ...bodies, ...main].join('\n');
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(program());
