// Every rule has a page, and the page's two examples, as recorded on a real GPU, make it fire and keep it silent.
import { readdirSync, readFileSync } from 'node:fs';
import test from 'ava';
import { check } from '../../dist/replay/check.js';
import { rules } from '../../dist/replay/rules/index.js';
import { openTrace } from '../../dist/trace/open.js';
import { bodyOf, examplesOf } from '../../traces/rules/examples.js';
import { cutrace } from '../cli/run.js';
import { at, scenario } from './scenario.js';

const SETTINGS = { 'forbidden-sync': { noSyncIn: ['step'] } };

/** Examples that take two GPUs, as made-up traces. `line` is the reported one of a faulty example. */
const MADE_UP = {
  'managed-device-mismatch'(line) {
    const p = scenario();
    const allocate = () => p.main.call('cuMemAllocManaged', { bytesize: 4096 }, at(1)).dptr;
    const early = line && allocate();
    p.main.call('cuCtxCreate', { dev: 1 });
    const { hfunc } = p.main.call('cuModuleGetFunction', { hmod: p.main.call('cuModuleLoad').module });
    p.launch(0, line ?? 2, { f: hfunc, pointers: [early ?? allocate()] });
    return p.main.trace();
  },
};

const RECORDED = readFileSync('traces/rules/examples.cu', 'utf8');

/** The number that the example's marked line had when it was recorded, if it has such a line. */
function reportedLineOf(example) {
  const start = RECORDED.indexOf(` "${example.rule}.md"\n${bodyOf(example)}}`);
  if (start < 0) throw new Error(`the example ${example.name} has changed since it was recorded`);
  const firstLine = Number(RECORDED.slice(RECORDED.lastIndexOf(' ', start - 1), start));
  const marked = example.code.split('\n').findIndex((line) => line.endsWith('// reported here'));
  return marked < 0 ? undefined : firstLine + marked;
}

async function findingsOf(example) {
  const { name, rule } = example;
  const line = reportedLineOf(example);
  const trace = MADE_UP[rule]?.(line) ?? openTrace([`traces/rules/${name}.cutrace`]);
  const { summary, findings } = await check(trace, SETTINGS[rule]);
  if (summary.calls === 0 || !summary.complete) throw new Error(`the recording of ${name} is not whole`);
  return findings;
}

const isAlarm = ({ severity }) => severity !== 'note';

test('every page belongs to a rule', (t) => {
  const pages = readdirSync('docs/rules').map((file) => file.replace(/\.md$/, ''));
  t.deepEqual(pages.sort(), rules.map(({ id }) => id).sort());
});

test('explain prints a page', async (t) => {
  const { status, stdout } = await cutrace(['explain', 'double-free']);
  t.is(status, 0);
  t.regex(stdout, /^double-free\n.*Faulty.*cudaFree.*Corrected.*Cure/s);
});

for (const { id } of rules) {
  test(`${id} fires on its faulty example, at the marked line, and alone`, async (t) => {
    const [faulty] = examplesOf(id);
    const findings = await findingsOf(faulty);
    const own = findings.filter(({ rule }) => rule === id);
    t.deepEqual(
      own.map(({ call }) => call.location.line),
      [reportedLineOf(faulty)],
    );
    // A divergence is a note beside the failure that showed it.
    const others = findings.filter((finding) => isAlarm(finding) && finding.rule !== id).map(({ rule }) => rule);
    t.deepEqual(others, id === 'model-divergence' ? ['api-error'] : []);
  });

  test(`${id} is silent on its corrected example`, async (t) => {
    const [, corrected] = examplesOf(id);
    const findings = await findingsOf(corrected);
    t.deepEqual(
      findings.filter((finding) => isAlarm(finding) || finding.rule === id).map(({ message }) => message),
      [],
    );
  });
}
