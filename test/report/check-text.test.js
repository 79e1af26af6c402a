import test from 'ava';
import { checkLines, verdict } from '../../dist/report/check-text.js';
import { Sources } from '../../dist/report/sources.js';
import { render } from '../../dist/report/text.js';
import { folderWith } from '../helpers/folder.js';
import { call, finding, frame, process0, result } from './samples.js';

function print(t, checked, options) {
  const sources = new Sources([], folderWith(t, { 'main.cu': 'int main() {\n\tcudaFree(p);\n  release(p);\n}\n' }));
  return [...checkLines(checked, { sources, ...options })].map((line) => render(line)).join('\n');
}

test('a finding shows its line, its history and its cure', (t) => {
  const location = frame({ function: 'release(float*)', file: '/build/app/pool.cu', line: 12 });
  const culprit = call({ via: 'cudaFree', threadName: 'loader', ranges: ['step', 'io'], location });
  culprit.stack = [location, frame(), frame({ function: '__libc_start_main', module: '/lib/libc.so.6' })];
  const first = { role: 'destroyed', label: 'freed here', call: call({ index: 5, location: frame({ line: 2 }) }) };
  t.is(
    print(t, result([finding({ call: culprit, related: [first, first], count: 3 })])),
    `error[double-free]: cuMemFree frees memory that was already freed
    --> /build/app/pool.cu:12 in release
     = called from main.cu:3 in main
     = cuMemFree(dptr=0x7f0000000000) = CUDA_ERROR_INVALID_VALUE (via cudaFree)
     = call 7, thread 1 "loader", context 1, in range step > io
     = 3 times
  freed here (cuMemFree, call 5)
    --> main.cu:2 in main
   2 | cudaFree(p);
  help: Free it once.

1 error.
Checked 1,200 calls on 2 threads in 1 process. The model predicted 1,100 results, all correctly.
The process exited with status 0.
For more about a rule: cutrace explain double-free`,
  );
});

test('a stall shows its total, its worst case, its share and its ranks', (t) => {
  const stall = { count: 4, stalledMs: 480, worstMs: 130, shareOfRun: 0.25, ranks: [0, 1, 2, 5] };
  t.regex(
    print(t, result([finding(stall)])),
    /= 480 ms stalled in 4 calls, 130 ms at worst, 25% of the run, on ranks 0-2, 5\n/,
  );
});

test('code without debug information gets its module and offset, and one hint', (t) => {
  const bare = finding({ call: call({ location: frame({ file: null, line: null }) }) });
  const text = print(t, result([bare, bare]));
  t.regex(text, /--> app\+0x1a2b in main\n/);
  t.is(text.match(/build with -g/g).length, 1);
});

test('notes are brief and few, unless verbose', (t) => {
  const notes = result(Array(10).fill(finding({ rule: 'leak', severity: 'note', message: 'still live' })));
  const text = print(t, notes);
  t.is(text.match(/^note\[leak\]: main\.cu:3: still live$/gm).length, 3);
  t.regex(text, /7 more leak notes.*\n\nNo errors or warnings, 10 notes\./);
  t.is(print(t, notes, { verbose: true }).match(/help: /g).length, 10);
});

test('a clean verdict claims no more than was recorded', (t) => {
  t.regex(print(t, result()), /^No errors or warnings\.\nChecked 1,200 calls/);
  t.regex(print(t, result([], { complete: false })), /^No errors or warnings in the part that was recorded\./);
  t.regex(print(t, result([], { calls: 0 })), /^Nothing to check\./);
});

test('unfinished processes share one table', (t) => {
  const sync = call({ function: 'cuCtxSynchronize', result: null });
  const unfinished = [
    {
      process: { ...process0, rank: 1 },
      ending: 'still running',
      odd: 'the only rank outside CUDA',
      threads: [{ state: 'outside', call: call(), ageMs: 61_000 }],
      pendingKernels: [],
    },
    {
      process: { ...process0, rank: 0 },
      ending: 'killed by SIGKILL',
      threads: [{ state: 'stuck', call: sync, ageMs: 900, waitsFor: 'for a kernel on stream 2' }],
      pendingKernels: [call({ function: 'cuLaunchKernel', kernel: 'reduce(float*)' })],
    },
  ];
  t.deepEqual(
    print(t, { ...result(), unfinished })
      .split('\n')
      .slice(1, 7),
    [
      'rank 1 (pid 100 on node1): still running <- the only rank outside CUDA',
      '  thread 1  outside CUDA since cuMemFree  61.0 s  main.cu:3',
      'rank 0 (pid 100 on node1): killed by SIGKILL',
      '  thread 1  stuck in cuCtxSynchronize     900 ms  main.cu:3',
      '    waits for a kernel on stream 2',
      '  pending: cuLaunchKernel of reduce at main.cu:3',
    ],
  );
});

const ended = (rank, ending) => ({ process: { ...process0, rank }, kind: 'exit', ...ending });

test('a program that failed gets no bare all-clear', (t) => {
  const verdictOf = (...endings) => print(t, result([], { endings })).split('\n')[0];
  t.is(verdictOf(ended(null, { exitCode: 1 })), 'No errors or warnings, but the process exited with status 1.');
  t.is(
    verdictOf(ended(0, { exitCode: 0 }), ended(1, { kind: 'abrupt', signal: 'SIGSEGV' })),
    'No errors or warnings, but rank 1 was killed by SIGSEGV.',
  );
  t.is(
    verdictOf(ended(0, { exitCode: 0 }), ended(0, { kind: 'abrupt' })),
    'No errors or warnings, but 1 process of rank 0 ended without a normal exit.',
  );
});

test('a clear verdict on an unfinished run has one caveat', (t) => {
  const verdictOf = (kind) =>
    render(verdict({ ...result([], { endings: [ended(null, { kind })] }), unfinished: [{}] }));
  t.is(verdictOf('abrupt'), 'No errors or warnings, but the process ended without a normal exit.');
  t.is(verdictOf('running'), 'No errors or warnings, but the run did not finish.');
});

test('the endings of thousands of ranks take a line, and so do the absent ones', (t) => {
  const endings = Array.from({ length: 4000 }, (_, rank) => ended(rank, { exitCode: rank === 7 ? 3 : 0 }));
  const missingRanks = Array.from({ length: 1000 }, (_, at) => 4000 + 2 * at);
  const lines = print(t, result([], { endings, missingRanks })).split('\n');
  t.is(lines[2], 'Rank 7 exited with status 3; ranks 0-6, 8-3999 exited with status 0.');
  t.regex(lines[3], /^Not in this trace: 1,000 ranks \(4000, 4002, .{40,80}, \.\.\.\)\.$/);
});
