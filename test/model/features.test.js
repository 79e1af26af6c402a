// The programs of bench/conformance/features, as recorded on real drivers.
import { fileURLToPath } from 'node:url';
import test from 'ava';
import { caseOf } from '../../bench/conformance/printed.js';
import { check } from '../../dist/replay/check.js';
import { openTrace } from '../../dist/trace/open.js';

const faults = {
  faulty_dependent_copies: 'stream-race',
  faulty_green_stream_used_late: 'use-after-context-loss',
  faulty_import_used_after_close: 'use-after-free',
  faulty_launch_event_too_early: 'stream-race',
  faulty_source_read_in_stream: 'stream-race',
  faulty_value_written_to_freed_memory: 'use-after-free',
};

/** What format 1 lacks. Among these programs' calls, only an import has a `size` that is an output. */
const NEWER =
  /^(programmaticEvent|launchCompletionEvent|sharedMemoryMode|firstBody|secondBody|srcAccessOrder)$|\.conditional\./;

function hideNewerValues({ functions }) {
  for (const { params, items } of functions.filter(Boolean)) {
    for (const param of [...params, ...items]) {
      if (NEWER.test(param.name) || (param.out && param.name === 'size'))
        Object.assign(param, { name: '', type: 'opaque' });
    }
  }
}

/** By case, for those that have any: the rules of its errors and warnings, and whether the model diverged. */
async function alarmsOf(driver, prepare) {
  const { processes } = openTrace([
    fileURLToPath(new URL(`../../traces/conformance/features-${driver}.cutrace`, import.meta.url)),
  ]);
  if (prepare) processes.forEach(prepare);
  const alarms = {};
  for (const name of new Set(processes.map(caseOf).filter((name) => /^(legal|faulty|green)_/.test(name)))) {
    const { findings } = await check({ processes: processes.filter((process) => caseOf(process) === name) });
    const rules = findings
      .filter(({ severity, rule }) => severity !== 'note' || rule === 'model-divergence')
      .map(({ rule }) => rule);
    if (rules.length > 0) alarms[name] = [...new Set(rules)].join(' ');
  }
  return alarms;
}

for (const [driver, own] of [
  ['580', { green_stream_destroyed_late: 'use-after-context-loss' }],
  ['595', {}],
]) {
  test(`only the faulty programs get an error or a warning on driver ${driver}`, async (t) => {
    t.deepEqual(await alarmsOf(driver), { ...faults, ...own });
  });

  test(`without the values that format 1 lacks, faults are missed and none is made up on driver ${driver}`, async (t) => {
    const { faulty_launch_event_too_early, faulty_source_read_in_stream, ...found } = faults;
    // That format did not log copies with attributes at all, but these recordings do.
    if (driver === '595') found.faulty_source_read_in_stream = faulty_source_read_in_stream;
    t.deepEqual(await alarmsOf(driver, hideNewerValues), {
      ...found,
      ...own,
      faulty_import_used_after_close: 'api-error',
    });
  });
}
