import { runtime } from '../../api/domains.js';
import { CutraceError } from '../../base/errors.js';
import { wildcards } from '../../base/wildcards.js';
import type { Call, Range } from '../../trace/call.js';
import type { WaitKind } from '../model/blocking.js';
import { RANGE_OPENING } from '../report-types.js';
import { frameworkOf } from './libraries.js';
import type { Rule } from './rule.js';
import { watchWaits } from './stalls/waits.js';
import { link, nameOf } from './words.js';

const offences: Partial<Record<WaitKind, string>> = {
  synchronise: 'synchronises with the GPU',
  copy: 'is a blocking copy',
  pageable: 'copies pageable memory, which blocks,',
  free: 'is a free that waits for the GPU',
};

/** PyTorch runs a backward pass on these threads while the thread that called for it waits. */
const proxyThread = /^pt_autograd/;
const TORCH_SYNCS = ' In PyTorch, .item(), .cpu(), printing a tensor and testing one with `if` all synchronise.';
const NAMES_KEPT = 20;

/** The opening of a range, in the shape of a call, so that a finding can lead back to its line. `index` is the call's before it. */
function openingOf(range: Range, index: number, near: Call): Call {
  const fn = {
    ...near.fn,
    name: RANGE_OPENING,
    symbol: RANGE_OPENING,
    domain: runtime,
    traits: {},
    params: [],
    items: [],
  } as const;
  const { thread, site, start, parent } = range;
  const nothing = { args: [], items: [], kernel: undefined, detail: undefined, parent: undefined };
  return { ...near, ...nothing, index, fn, thread, site, start, end: start, result: 0, range: parent };
}

interface Seen {
  readonly matched: readonly string[];
  readonly names: readonly string[];
}

export const forbiddenSync: Rule<Seen> = {
  id: 'forbidden-sync',
  severity: 'error',
  summary: 'A call synchronises inside an NVTX range named with --no-sync-in',
  watch(checker) {
    const patterns = (checker.settings.noSyncIn ?? []).map((text) => ({
      text,
      expression: new RegExp(`^${wildcards(text)}$`, 's'),
    }));
    if (patterns.length === 0) return {};
    /** The guarded ranges that are open, and whether each was pushed on one thread, and the latest call before it. */
    const open = new Map<Range, { readonly pushed: boolean; readonly after: number }>();
    let latest = 0;
    const [matched, names] = [new Set<string>(), new Set<string>()];

    checker.shared(watchWaits).onWait(({ call, failed }, kind) => {
      const offence = offences[kind];
      if (!offence || open.size === 0 || failed) return;
      const isProxy = proxyThread.test(call.thread.name ?? '');
      const [range, opening] =
        [...open].findLast(([{ thread }, { pushed }]) => !pushed || isProxy || thread === call.thread) ?? [];
      if (!range || !opening) return;
      checker.report({
        call,
        message: `${nameOf(checker, call)} ${offence} inside the range "${range.name}", where nothing may.`,
        hint: `Move it out of the range, or keep the value on the device until after it.${frameworkOf(checker, call) === 'PyTorch' ? TORCH_SYNCS : ''}`,
        related: [link('began', 'the range began here', openingOf(range, opening.after, call))],
        stalledNs: checker.describer.durationOf(call),
      });
    });

    return {
      entered({ call }) {
        latest = call.index;
      },
      marked(mark) {
        if (mark.kind === 'rangeEnd') open.delete(mark.range);
        if (mark.kind !== 'rangeBegin') return;
        if (names.size < NAMES_KEPT) names.add(mark.range.name);
        for (const { text, expression } of patterns) {
          if (!expression.test(mark.range.name)) continue;
          matched.add(text);
          open.set(mark.range, { pushed: mark.pushed, after: latest });
        }
      },
      finished: () => checker.publish({ matched: [...matched], names: [...names] }),
    };
  },
  // A gate on a range that never opens would pass whatever the program did.
  join(seen, { noSyncIn = [] }) {
    const missing = noSyncIn.find((pattern) => !seen.some(({ matched }) => matched.includes(pattern)));
    if (missing === undefined || seen.length === 0) return {};
    const names = [...new Set(seen.flatMap((each) => each.names))].slice(0, NAMES_KEPT);
    const present = names.length > 0 ? `it has ${names.map((name) => `"${name}"`).join(', ')}` : 'it has none';
    throw new CutraceError(`--no-sync-in: the trace has no NVTX range "${missing}"; ${present}`);
  },
};
