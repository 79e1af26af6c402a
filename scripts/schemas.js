// Writes the schemas of cutrace's outputs from the types that the code fills in, and from their doc comments.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createGenerator } from 'ts-json-schema-generator';

const inRoot = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/**
 * `definitions` gives the types that other schemas, ours or a user's, can refer to by name. All others are written in
 * place. Where several types share a definition, the first one makes it.
 */
const SCHEMAS = {
  'call.schema.json': {
    title: 'A call: one line of cutrace show --format jsonl',
    root: 'CallReport',
    definitions: { process: ['ProcessRef'], frame: ['Frame'] },
  },
  'check.schema.json': {
    title: 'The output of cutrace check --format json',
    root: 'JudgedResult',
    definitions: { finding: ['Finding', 'SuppressedFinding'], processStatus: ['ProcessStatus'] },
  },
  'diff.schema.json': {
    title: 'The output of cutrace diff --format json',
    root: 'DiffResult',
    definitions: { side: ['SideSummary'], callOrNone: ['CallOrNone'] },
  },
  'stats.schema.json': {
    title: 'The output of cutrace stats --format json',
    root: 'StatsResult',
    definitions: { bytes: ['MemoryUse'] },
  },
  'baseline.schema.json': {
    title: 'A baseline, as cutrace check --write-baseline writes it',
    root: 'BaselineFile',
    definitions: {},
  },
};

/** How the schema `from` refers to a type; undefined if the type has no name in any schema. */
function referenceTo(type, from) {
  for (const [file, { root, definitions }] of Object.entries(SCHEMAS)) {
    if (type === root) return file;
    const name = Object.keys(definitions).find((key) => definitions[key].includes(type));
    if (name) return `${file === from ? '' : file}#/definitions/${name}`;
  }
}

/** Points each reference where it belongs or replaces it by its type, and lets an `@open` list take further values. */
function resolve(schema, types, file) {
  return JSON.parse(JSON.stringify(schema), (key, value) => {
    if (key === 'description' && typeof value === 'string') return value.replaceAll('\n', ' ');
    if (value?.open === true) {
      const { open, enum: examples, ...rest } = value;
      return { ...rest, examples };
    }
    if (!value?.$ref) return value;
    const { $ref, ...own } = value;
    const type = decodeURIComponent($ref.replace('#/definitions/', ''));
    const reference = referenceTo(type, file);
    return reference ? { ...own, $ref: reference } : { ...resolve(types[type], types, file), ...own };
  });
}

/** By file name. */
export function generateSchemas() {
  const generator = createGenerator({
    path: inRoot('src/{config/policy,config/baseline,diff/report-types,report/stats/stats}.ts'),
    tsconfig: inRoot('tsconfig.json'),
    additionalProperties: true,
    extraTags: ['open'],
    skipTypeCheck: true,
  });
  const entries = Object.entries(SCHEMAS).map(([file, { title, root, definitions }]) => {
    const { $schema, definitions: types } = generator.createSchema(root);
    const named = Object.entries(definitions).map(([name, [type]]) => [name, resolve(types[type], types, file)]);
    const schema = { $schema, $id: file, title, ...resolve(types[root], types, file) };
    return [file, named.length > 0 ? { ...schema, definitions: Object.fromEntries(named) } : schema];
  });
  return Object.fromEntries(entries);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  for (const [file, schema] of Object.entries(generateSchemas())) {
    writeFileSync(inRoot(`schemas/${file}`), `${JSON.stringify(schema, null, 2)}\n`);
  }
}
