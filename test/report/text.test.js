import test from 'ava';
import { formatBytes, formatCount, formatNs, formatRuns, formatShare } from '../../dist/base/units.js';
import { bold, jsonLines, red, render, table, wrap } from '../../dist/report/text.js';

const hostile = 'a\x1b[2Jb\nc\x9bd\u202ee\ud800';

test('control and direction characters are escaped, with or without colour', (t) => {
  const escaped = String.raw`a\u001b[2Jb\u000ac\u009bd\u202ee\ud800`;
  t.is(render([hostile, ' é😀']), `${escaped} é😀`);
  t.is(render(red(hostile), true), `\x1b[31m${escaped}\x1b[0m`);
});

test('escaping leaves JSON with the same meaning', (t) => {
  const printed = Array.from(jsonLines({ hostile }), (line) => render(line));
  t.regex(printed.join(''), /^[ -~]+$/);
  t.deepEqual(JSON.parse(printed.join('\n')), { hostile });
});

test('an inner style gives way to the outer one', (t) => {
  t.is(render(bold('a', red('b'), 'c'), true), '\x1b[1ma\x1b[31mb\x1b[0m\x1b[1mc\x1b[0m');
});

test('a table lines up what is seen, and leaves no trailing space', (t) => {
  const rows = [
    [bold('name'), 'n', 'remark'],
    ['a', '100', ''],
  ];
  t.deepEqual(
    table(rows, 'lr').map((line) => render(line)),
    ['name    n  remark', 'a     100'],
  );
});

test('wide and combining characters take the columns that a terminal gives them', (t) => {
  const rows = ['訓練', 'e\u0301', '😀', 'abcde'].map((name) => [name, '|']);
  t.deepEqual(
    table(rows).map((line) => render(line)),
    ['訓練   |', 'e\u0301      |', '😀     |', 'abcde  |'],
  );
});

test('prose wraps at spaces', (t) => {
  t.deepEqual(wrap('one two three extraordinarily', 7), ['one two', 'three', 'extraordinarily']);
});

test('numbers take the unit that suits them', (t) => {
  t.deepEqual([0, 999, 999.6, 12_340, 999_900, 1.5e9, 185e9, 7260e9].map(formatNs), [
    '0 ns',
    '999 ns',
    '1.00 µs',
    '12.3 µs',
    '1.00 ms',
    '1.50 s',
    '3 min 5 s',
    '2 h 1 min',
  ]);
  t.deepEqual([8, 1024, 1536, 2 ** 30].map(formatBytes), ['8 B', '1 KiB', '1.50 KiB', '1 GiB']);
  t.deepEqual([0, 0.0001, 0.034, 0.5].map(formatShare), ['0%', '<0.1%', '3.4%', '50%']);
  t.is(formatCount(1234567), '1,234,567');
  t.is(formatRuns([6, 0, 1, 2, 2, 3]), '0-3, 6');
});

test('JSON that goes out in pieces is laid out as a whole is', (t) => {
  const report = {
    none: [],
    absent: undefined,
    list: [{ inner: [1, 2] }, 'a\nb', []],
    summary: { n: 1 },
    last: [null],
  };
  t.is([...jsonLines(report)].join('\n'), JSON.stringify(report, null, 2));
});
