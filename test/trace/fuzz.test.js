// Whatever the bytes, the reader refuses them with a CutraceError or gives a trace that keeps the promises of its types.
// CUTRACE_FUZZ_RUNS asks for a longer run, from a random seed.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import test from 'ava';
import fc from 'fast-check';
import { CutraceError } from '../../dist/base/errors.js';
import { exactArg, NO_RESULT } from '../../dist/trace/call.js';
import { openTrace } from '../../dist/trace/open.js';
import { packTrace } from '../../dist/trace/pack.js';
import { SectionKind } from '../../dist/trace/packed/layout.js';
import { entriesOf } from '../helpers/build-trace.js';
import { folderWith } from '../helpers/folder.js';
import { callRecords, edits, packedMessages } from './arbitraries.js';
import { contentsOf } from './contents.js';
import { basics, callChunk, definitionChunk, openBytes, packedFile, rawFile } from './craft.js';
import { buildSample } from './sample.js';

const longRun = Number(process.env.CUTRACE_FUZZ_RUNS);
const settings = longRun ? { numRuns: longRun } : { numRuns: 150, seed: 1 };

const isTime = (time) => Number.isSafeInteger(time) && time >= 0;

function checkCall(call, process) {
  assert.ok(process.functions.includes(call.fn));
  assert.ok(call.site >= 0 && call.site <= process.siteCount);
  assert.equal(call.args.length, call.fn.params.length);
  assert.ok(call.items.length === 0 || call.items.length % call.fn.items.length === 0);
  assert.equal(call.result === NO_RESULT, call.end === Number.POSITIVE_INFINITY);
  assert.ok(call.result === NO_RESULT || (call.result >= 0 && isTime(call.end) && call.end >= call.start));
  assert.ok(!call.parent || (call.parent.thread === call.thread && call.parent.end >= call.start));
  assert.ok(!call.detail?.repeats || (isTime(call.detail.lastRepeat) && call.detail.lastRepeat >= call.end));
  for (let slot = 0; slot < call.args.length + call.items.length; slot++) exactArg(call, slot);
}

function checkProcess(process) {
  let time = 0;
  let calls = 0;
  for (const entry of entriesOf(process)) {
    assert.ok(isTime(entry.start) && entry.start >= time);
    assert.ok(process.threads.includes(entry.thread));
    time = entry.start;
    if (entry.kind !== 'call') continue;
    assert.equal(entry.index, calls++);
    checkCall(entry, process);
  }
  assert.ok(isTime(process.ending.time) && process.losses.every((loss) => isTime(loss.from)));
  assert.ok(process.siteCount < 1e5 && process.threads.every((thread) => thread.id < 1e5 && isTime(thread.start)));
  assert.ok(!Number.isNaN(new Date(process.info.originEpochMs).getTime()));
}

/** What could be read can also be packed, and then reads the same. */
function checkBytes(folder, bytes) {
  let trace;
  try {
    trace = openBytes(folder, bytes);
  } catch (error) {
    if (error instanceof CutraceError) return;
    throw error;
  }
  trace.processes.forEach(checkProcess);
  const path = join(folder, 'repacked.cutrace');
  packTrace(trace, path);
  const entries = ({ processes }) => processes.map((process) => contentsOf(process).entries);
  assert.deepEqual(entries(openTrace([path])), entries(trace));
}

function fuzz(title, files) {
  test(title, (t) => {
    const folder = folderWith(t);
    t.notThrows(() =>
      fc.assert(
        fc.property(files, (bytes) => checkBytes(folder, bytes)),
        settings,
      ),
    );
  });
}

const sample = buildSample();

fuzz('a raw file with bytes changed', edits(readFileSync(sample.raw()[0])));

fuzz(
  'a raw file of well-formed records with wild values',
  fc
    .array(callRecords, { maxLength: 4 })
    .map((chunks) => rawFile([definitionChunk(basics), ...chunks.map((records) => callChunk(records))])),
);

const messages = packedMessages(sample.pack()).filter(
  ([kind]) => kind !== SectionKind.outline && kind !== SectionKind.last,
);

fuzz(
  'a packed file with bytes changed beneath its checksums',
  fc
    .nat(messages.length - 1)
    .chain((chosen) =>
      edits(messages[chosen][1]).map((changed) => packedFile(messages.with(chosen, [messages[chosen][0], changed]))),
    ),
);
