import { readdirSync, readFileSync } from 'node:fs';
import Ajv from 'ajv';

const folder = new URL('../../schemas/', import.meta.url);

/** The published schemas leave room for later fields. Here they do not, so that a field cannot go undocumented. */
function closed(_key, value) {
  return value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value;
}

const schemas = readdirSync(folder).map((name) => JSON.parse(readFileSync(new URL(name, folder), 'utf8'), closed));
const ajv = new Ajv({ schemas, allowUnionTypes: true });

export function assertSchema(t, name, value) {
  t.true(ajv.validate(`${name}.schema.json`, value), `${name}: ${JSON.stringify(ajv.errors)}`);
}
