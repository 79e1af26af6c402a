// measure.js check|serial|json TRACE: one measurement in a process of its own, printed as JSON.
import { check } from '../../dist/replay/check.js';
import { rules } from '../../dist/replay/rules/index.js';
import { openTrace } from '../../dist/trace/open.js';

const JSON_LINES = 200_000;

function linesOf(path) {
  const lines = [];
  const cursor = openTrace([path]).processes[0].cursor();
  for (let call = cursor.next(); call && lines.length < JSON_LINES; call = cursor.next()) {
    const { fn, thread, site, start, end, result, args, items } = call;
    if (fn) lines.push(JSON.stringify({ fn: fn.name, thread: thread.id, site, start, end, result, args, items }));
  }
  // Strings that JSON.stringify made are ropes, which the first parse would have to flatten.
  return lines.join('\n').split('\n');
}

function parser(path) {
  const lines = linesOf(path);
  return () => {
    const kept = [];
    for (let at = 0; at < 5 * JSON_LINES; at++) kept[at & 63] = JSON.parse(lines[at % lines.length]);
    return { calls: 5 * JSON_LINES };
  };
}

function checker(path, options) {
  return async () => {
    const { summary, findings } = await check(openTrace([path]), options);
    return { calls: summary.calls, alarms: findings.filter(({ severity }) => severity !== 'note').length };
  };
}

const [mode, path] = process.argv.slice(2);
// Copies of the rules are not the built-in ones, and so stay on this thread.
const options = mode === 'serial' ? { rules: rules.map((rule) => ({ ...rule })) } : {};
const run = mode === 'json' ? parser(path) : checker(path, options);
const [cpuBefore, before] = [process.cpuUsage(), performance.now()];
const outcome = await run();
const { user, system } = process.cpuUsage(cpuBefore);
const times = { cpuMs: (user + system) / 1000, wallMs: performance.now() - before };
console.log(JSON.stringify({ ...outcome, ...times, peakMiB: process.resourceUsage().maxRSS / 1024 }));
