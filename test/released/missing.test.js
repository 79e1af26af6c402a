import test from 'ava';
import { missingFrom, missingFromText } from './missing.js';

test('JSON may gain fields and items, and may lose or change none', (t) => {
  const released = { calls: [{ index: 0 }, { index: 1, rank: null }], none: [] };
  t.falsy(missingFrom({ calls: [{ index: 0, step: 1 }, {}, { index: 1, rank: null }], none: [1], more: 1 }, released));
  for (const calls of [
    [{ index: 0 }],
    [{ index: 0 }, { index: 1 }],
    [{ index: 0 }, { index: '1', rank: null }],
    [{ index: 0 }, { index: 1, rank: 0 }],
    [{ index: 1, rank: null }, { index: 0 }],
    null,
  ]) {
    t.truthy(missingFrom({ calls, none: [] }, released), JSON.stringify(calls));
  }
  t.truthy(missingFrom({ calls: released.calls }, released));
  t.truthy(missingFrom({ startNs: 2e12 + 1 }, { startNs: 2e12 }));
});

test('text may gain lines and words, and may lose or change none', (t) => {
  const released = ['0  cuInit(Flags=0)', '1  cuMemFree(dptr=0x10)'];
  t.falsy(missingFromText(['heading', '0 gpu cuInit(Flags=0, more=1)', '1 gpu cuMemFree(dptr=0x10)'], released));
  t.truthy(missingFromText(['0  cuInit(Flags=0)'], released));
  t.truthy(missingFromText(['0  cuInit(Flags=0)', '1  cuMemFree(dptr=0x100)'], released));
});
