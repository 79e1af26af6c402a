// Lookups are cached, and the dead are let go of early. Neither may change what an address or a handle leads to.
import test from 'ava';
import fc from 'fast-check';
import { HandleTable } from '../../dist/replay/model/state/handle-table.js';
import { Allocation, Memory } from '../../dist/replay/model/state/memory.js';
import { Resource } from '../../dist/replay/model/state/resources.js';

const BASE = 0x7e00_0000_0000;
const BYTES = 48;
const REMEMBERED = 32_768;

function end(registry, resource) {
  resource.ending = { call: undefined, of: resource };
  registry.bury(resource);
}

test('an address leads to the latest allocation that held it, or to none', (t) => {
  const change = fc.record({ offset: fc.nat(31), size: fc.integer({ min: 1, max: 16 }), freed: fc.boolean() });
  const property = fc.property(fc.array(change, { maxLength: 30 }), (changes) => {
    const memory = new Memory();
    const latest = new Array(BYTES);
    for (const { offset, size, freed } of changes) {
      const allocation = new Allocation('device', BASE + offset, size, undefined, undefined);
      memory.add(allocation);
      if (freed) end(memory, allocation);
      latest.fill(allocation, offset, offset + size);
      for (let at = 0; at < BYTES; at++) {
        const found = memory.at(BASE + at);
        // What a later allocation leaves of an earlier one may be forgotten.
        const mayBeForgotten = latest[at] !== allocation;
        if (found !== latest[at] && !(mayBeForgotten && found === undefined)) return false;
      }
    }
    return true;
  });
  t.notThrows(() => fc.assert(property));
});

test('the oldest dead allocation is forgotten, though it was just looked up', (t) => {
  const memory = new Memory();
  const churn = (base) => {
    const allocation = new Allocation('device', base, 8, undefined, undefined);
    memory.add(allocation);
    end(memory, allocation);
    return allocation;
  };
  const first = churn(BASE);
  for (let count = 1; count < REMEMBERED; count++) churn(BASE + 512 * (count + 1));
  t.is(memory.at(BASE), first);
  const last = churn(BASE + 512);
  t.is(memory.at(BASE), undefined);
  t.is(memory.at(BASE + 512), last);
});

test('so is the oldest dead handle', (t) => {
  const table = new HandleTable();
  const churn = (handle) => {
    const resource = new Resource('event', handle, undefined, undefined);
    table.put(resource);
    end(table, resource);
    return resource;
  };
  const first = churn(BASE);
  for (let count = 1; count < REMEMBERED; count++) churn(BASE + 512 * (count + 1));
  t.is(table.get(BASE), first);
  const last = churn(BASE + 512);
  t.is(table.get(BASE), undefined);
  t.is(table.get(BASE + 512), last);
});
