/**
 * Rewrites src/api/calls from CUDA toolkits, one for each major version of the runtime:
 *
 *     node dist/codegen/update-table.js TOOLKIT...
 *
 * Without a toolkit it keeps the rows, and only gives them their traits anew.
 */

import { mkdirSync, writeFileSync } from 'node:fs';
import { driver as driverDomain, runtime as runtimeDomain } from '../api/domains.js';
import { baseName } from '../api/names.js';
import { linesOf } from '../api/rows.js';
import { CutraceError } from '../base/errors.js';
import { families } from './annotations/special-cases.js';
import { withTraits } from './annotations/traits.js';
import { enumRow, functionRows, membersOf, structureRows } from './headers/rows.js';
import { type Api, openToolkit } from './headers/toolkit.js';

const directory = new URL('../../src/api/calls/', import.meta.url);
const notice = '// Written by src/codegen/update-table.ts; see docs/call-table.md.\n';

function write(file: string, text: string): void {
  mkdirSync(directory, { recursive: true });
  writeFileSync(new URL(file, directory), notice + text);
}

function exportRows(name: string, rows: readonly string[]): string {
  return `\nexport const ${name}: string = \`\n${rows.join('\n')}\n\`;\n`;
}

/** Versions of the runtime share a row where they agree. */
function runtimeRows(runtimes: ReadonlyMap<number, Api>): string[] {
  const majorsByRow = new Map<string, number[]>();
  for (const [major, api] of runtimes) {
    for (const row of functionRows(api).values()) majorsByRow.set(row, [...(majorsByRow.get(row) ?? []), major]);
  }
  return [...majorsByRow].map(([row, majors]) =>
    row.replace(') ', `) runtime ${majors.join(' ')}; `).replace(/; $/, ''),
  );
}

function writeFamilies(driver: readonly string[], runtime: readonly string[]): void {
  const familyOf = (row: string) => families.find(([pattern]) => pattern.test(baseName(row.split('(')[0] ?? '')))?.[1];
  const names = families.map(([, family]) => family).sort();
  for (const family of names) {
    const select = (rows: readonly string[]) =>
      rows
        .filter((row) => familyOf(row) === family)
        .sort()
        .map(withTraits);
    write(`${family}.ts`, exportRows('driver', select(driver)) + exportRows('runtime', select(runtime)));
  }
  const imports = names.map((family) => `import * as ${family} from './${family}.js';\n`).join('');
  write('index.ts', `${imports}\nexport const families = [${names.join(', ')}];\n`);
}

function writeEnums(apis: readonly Api[], rows: readonly string[]): void {
  const types = [...new Set(rows.join('\n').match(/(?<=enum:)\w+/g))].sort();
  const enumRows = types.map((type) => {
    const api = apis.find(({ enums }) => enums.has(type));
    if (!api) throw new Error(`No header has the enum ${type}`);
    return enumRow(api, type);
  });
  write('enums.ts', exportRows('enums', enumRows));
}

function exportResults(name: string, api: Api, type: string): string {
  const rows = [...membersOf(api, type)].map(([code, result]) => `  ${code}: '${result}',\n`);
  return `\nexport const ${name}: Readonly<Record<number, string>> = {\n${rows.join('')}};\n`;
}

function updateTable(roots: readonly string[]): void {
  const toolkits = roots.map(openToolkit).sort((a, b) => a.version - b.version);
  const driver = toolkits.at(-1)?.readDriver();
  const runtimes = new Map(toolkits.map((toolkit) => [Math.floor(toolkit.version / 1000), toolkit.readRuntime()]));
  const newestFirst = [...runtimes.values()].reverse();
  const [runtime] = newestFirst;
  if (!driver || !runtime) throw new CutraceError('Name a CUDA toolkit for each major version of the runtime');

  const calls = { driver: [...functionRows(driver).values()], runtime: runtimeRows(runtimes) };
  const structures = [...new Set([driver, ...newestFirst].flatMap(structureRows))].sort();
  const names = structures.map((row) => row.split('(')[0]);
  const changed = names.find((name, index) => name === names[index + 1]);
  if (changed) throw new Error(`The recorded fields of ${changed} differ between versions of the runtime`);

  writeFamilies(calls.driver, calls.runtime);
  write('structures.ts', exportRows('structures', structures));
  writeEnums([driver, ...newestFirst], [...calls.driver, ...calls.runtime, ...structures]);
  write(
    'results.ts',
    exportResults('driverResults', driver, 'CUresult') + exportResults('runtimeResults', runtime, 'cudaError'),
  );
}

const roots = process.argv.slice(2);
if (roots.length > 0) updateTable(roots);
else writeFamilies(linesOf(driverDomain.rows), linesOf(runtimeDomain.rows));
