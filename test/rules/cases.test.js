// The programs in traces/cases, as recorded on a real GPU, against the markers in their sources.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';
import { assertSchema } from '../helpers/schemas.js';

const CASES = 'traces/cases';

function markersOf(name, word) {
  const lines = readFileSync(`${CASES}/${name}.cu`, 'utf8').split('\n');
  return lines.flatMap((text, index) => {
    const rule = new RegExp(`// ${word}: ([a-z-]+)`).exec(text)?.[1];
    return rule ? [{ rule, place: `${name}.cu:${index + 1}` }] : [];
  });
}

async function alarmsOf(t, path) {
  const result = await check(openTrace([`${CASES}/${path}`]));
  t.like(result.summary, { complete: true, divergences: 0 });
  assertSchema(t, 'check', result);
  return result.findings.filter(({ severity }) => severity !== 'note');
}

const placeOf = ({ location }) => `${location.file}:${location.line}`;

for (const path of readdirSync(CASES, { recursive: true }).filter((file) => file.endsWith('.cutrace'))) {
  const name = basename(path).replace(/(\.fixed)?\.cutrace$/, '');
  const expected = path.includes('.fixed.') ? [] : markersOf(name, 'expect');

  if (expected.length === 0) {
    test(`${path} is quiet`, async (t) => {
      t.deepEqual(await alarmsOf(t, path), []);
    });
  } else if (dirname(path) === 'stripped') {
    test(`${path} gets its rules, at an offset in its binary`, async (t) => {
      const alarms = await alarmsOf(t, path);
      t.deepEqual(alarms.map(({ rule }) => rule).sort(), expected.map(({ rule }) => rule).sort());
      for (const { call } of alarms) {
        t.like(call.location, { module: name, line: null });
        t.regex(call.location.offset, /^0x/);
      }
    });
  } else {
    test(`${path} is pinpointed`, async (t) => {
      const alarms = await alarmsOf(t, path);
      t.deepEqual(
        alarms.map(({ rule, call }) => `${rule} ${placeOf(call)}`).sort(),
        expected.map(({ rule, place }) => `${rule} ${place}`).sort(),
      );
      for (const { rule, place } of markersOf(name, 'cause')) {
        const leads = alarms.filter((alarm) => alarm.rule === rule).flatMap(({ related }) => related);
        t.true(
          leads.some(({ call }) => placeOf(call) === place),
          `${rule} leads back to ${place}`,
        );
      }
    });
  }
}
