import fc from 'fast-check';
import { TraceFile } from '../../dist/trace/file.js';
import { scanSections } from '../../dist/trace/packed/scan.js';
import { messageIn } from '../../dist/trace/packed/sections.js';
import { long } from './craft.js';

/** Mostly ids that are defined, so that most records get past the first check. */
const small = fc.oneof(
  { arbitrary: fc.integer({ min: 0, max: 2 }), weight: 12 },
  fc.nat(2 ** 31 - 1),
  fc.constant(2 ** 32 - 1),
);
const id = fc.oneof({ arbitrary: fc.constant(1), weight: 5 }, small);
export const word = fc.oneof(fc.bigInt(0n, 300n), fc.bigInt(0n, 2n ** 64n - 1n)).map(long);
const time = fc.oneof({ arbitrary: fc.nat(1000), weight: 20 }, word);
const words = fc.array(word, { maxLength: 4 });
const someOf = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys, noNullPrototype: true });

const call = someOf(
  {
    function: id,
    inputs: fc.oneof({ arbitrary: fc.tuple(word), weight: 5 }, words),
    outputs: fc.oneof({ arbitrary: fc.constant([]), weight: 5 }, words),
    start: time,
    site: small,
    context: word,
    depth: small,
    flags: small,
    items: words,
    kernel: small,
    result: small,
    end: time,
    repeats: small,
    lastRepeat: time,
    returned: fc.boolean(),
  },
  ['function', 'inputs'],
);
const address = someOf({ region: small, regionStart: word, memoryType: small, managed: fc.boolean(), context: word });

/** The records of a call chunk, for `callPayload`. */
export const callRecords = fc
  .array(
    fc.oneof(
      { arbitrary: fc.record({ call }), weight: 4 },
      {
        arbitrary: fc.record({
          mark: someOf({
            kind: fc.integer({ min: -1, max: 8 }),
            time,
            text: small,
            id: fc.oneof(small, word),
            site: small,
          }),
        }),
        weight: 2,
      },
      fc.record({ addendum: someOf({ depth: small, kernel: small, items: words, address }) }),
      fc.record({ thread: id }),
    ),
    { maxLength: 20, size: 'max' },
  )
  .map((records) => [{ thread: 1 }, ...records]);

/** Copies of `bytes` with a few runs overwritten, near bytes that are not zero. */
export function edits(bytes) {
  const places = [0, ...bytes.keys()].filter((at) => at === 0 || bytes[at] || bytes[at - 1] || bytes[at + 1]);
  const run = fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 2 }),
    fc.integer({ min: 1, max: 10 }).map((length) => Buffer.alloc(length, 0xff)),
  );
  return fc
    .array(fc.tuple(fc.noBias(fc.nat(places.length - 1)), run), { minLength: 1, maxLength: 3 })
    .map((changes) => {
      const changed = Buffer.from(bytes);
      for (const [place, values] of changes) Buffer.from(values).copy(changed, places[place]);
      return changed;
    });
}

/** The `[kind, message]` of each section of a packed file's first process. */
export function packedMessages(path) {
  const file = new TraceFile(path);
  const [{ sections }] = scanSections(file).parts;
  return sections.map((section) => [section.kind, file.use((read) => messageIn(read, section))]);
}
