import { obtain } from '../../base/collections.js';
import { arg, type Call } from '../../trace/call.js';
import { inputOf, outputOf } from '../../trace/params.js';
import { findingOf } from '../findings.js';
import type { Resource } from '../model/view.js';
import type { CallReport, Finding } from '../report-types.js';
import { named, type Rule } from './rule.js';
import { nameOf, thing } from './words.js';

/** Times are on the clock of the host that `key` names along with the handle. */
type IpcFact = { readonly key: string; readonly call: CallReport; readonly from: bigint; readonly to: bigint } & (
  | { readonly kind: 'opened' }
  | { readonly kind: 'freed'; readonly phrase: string; readonly created: CallReport | undefined }
);

export const ipcLifetime: Rule<IpcFact> = {
  id: 'ipc-lifetime',
  severity: 'error',
  summary: 'The exporter frees memory that another process still has open',
  watch(checker) {
    const { describer, process } = checker;
    const shared = new Map<Resource, { readonly key: string; readonly opened: Call | undefined }>();
    const onHost = (time: number): bigint =>
      process.info.origin + BigInt(Math.round(Math.min(time, process.ending.time)));
    const publishOpen = (key: string, opened: Call, until: number): void =>
      checker.publish({
        kind: 'opened',
        key,
        call: describer.describeOutermost(opened),
        from: onHost(opened.end),
        to: onHost(until),
      });
    return {
      functions: named('cuIpcGetMemHandle', 'cuIpcOpenMemHandle', 'cuMemPoolExportPointer', 'cuMemPoolImportPointer'),
      returned({ call, subject, succeeded }) {
        if (!succeeded || !subject || shared.has(subject)) return;
        const opens = outputOf(call.fn, 'pointer') >= 0;
        const handle = arg(call, (opens ? inputOf : outputOf)(call.fn, 'opaque'));
        shared.set(subject, { key: `${process.info.bootId} ${handle}`, opened: opens ? call : undefined });
      },
      ended(resource) {
        const entry = shared.size > 0 ? shared.get(resource) : undefined;
        const call = resource.ending?.call;
        if (!entry || !call) return;
        shared.delete(resource);
        if (entry.opened) publishOpen(entry.key, entry.opened, call.start);
        else {
          const phrase = `${nameOf(checker, call)} frees ${thing(resource)}`;
          const created = resource.created && describer.describeOutermost(resource.created);
          const [from, to] = [onHost(call.start), onHost(call.end)];
          checker.publish({
            kind: 'freed',
            key: entry.key,
            call: describer.describeOutermost(call),
            from,
            to,
            phrase,
            created,
          });
        }
      },
      finished() {
        for (const { key, opened } of shared.values()) if (opened) publishOpen(key, opened, process.ending.time);
      },
    };
  },
  join(facts) {
    const opens = new Map<string, IpcFact[]>();
    for (const fact of facts) if (fact.kind === 'opened') obtain(opens, fact.key, () => []).push(fact);
    const findings = facts.flatMap((free): Finding[] => {
      if (free.kind !== 'freed') return [];
      const open = opens.get(free.key)?.find(({ from, to }) => from < free.from && to > free.to);
      if (!open) return [];
      const { pid, rank } = open.call.process;
      const importer = rank === null ? `process ${pid}` : `rank ${rank}`;
      return [
        findingOf(ipcLifetime, {
          call: free.call,
          message: `${free.phrase} that ${importer} still has open.`,
          hint: 'Have each importer close the handle and say so before the exporter frees the memory or exits.',
          related: [
            { role: 'retained', label: `opened here by ${importer}, and not yet closed`, call: open.call },
            ...(free.created ? [{ role: 'created', label: 'allocated here', call: free.created } as const] : []),
          ],
        }),
      ];
    });
    return { findings };
  },
};
