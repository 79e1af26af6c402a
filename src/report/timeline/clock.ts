import type { ProcessInfo, ProcessTrace } from '../../trace/process.js';

/**
 * When each process's time 0 was, in nanoseconds after the earliest. Processes of one boot share a clock; hosts are
 * lined up by their wall clocks.
 */
export function offsetsOf(processes: readonly ProcessTrace[]): Map<ProcessTrace, number> {
  const firstOfBoot = new Map<string, ProcessInfo>();
  const bootOf = ({ host, bootId }: ProcessInfo): string => bootId || host;
  for (const { info } of processes) {
    const first = firstOfBoot.get(bootOf(info));
    if (!first || info.origin < first.origin) firstOfBoot.set(bootOf(info), info);
  }
  const earliestMs = [...firstOfBoot.values()].reduce((least, info) => Math.min(least, info.originEpochMs), Infinity);
  return new Map(
    processes.map((process) => {
      const first = firstOfBoot.get(bootOf(process.info)) ?? process.info;
      return [
        process,
        Math.round((first.originEpochMs - earliestMs) * 1e6) + Number(process.info.origin - first.origin),
      ];
    }),
  );
}
