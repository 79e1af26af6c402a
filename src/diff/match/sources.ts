/** What a source shows is compared only if every run has that source. */
import { type Domain, domainNamed } from '../../api/domains.js';
import { type Source, sources } from '../../api/sources.js';
import type { Finding } from '../../replay/report-types.js';
import type { ProcessTrace } from '../../trace/process.js';
import { sourceProblem, sourceState } from '../../trace/sources.js';

export class UnevenSources {
  readonly list: readonly Source[];

  constructor(processes: readonly ProcessTrace[]) {
    const states = (source: Source) => processes.map((one) => sourceProblem(one, source) ?? sourceState(one, source));
    this.list = sources.filter((source) => new Set(states(source)).size > 1);
  }

  feed({ source }: Domain): boolean {
    return source !== undefined && this.list.includes(source);
  }

  support({ call, related }: Finding): boolean {
    return [call, ...related.map((one) => one.call)].some(({ domain }) => this.feed(domainNamed(domain)));
  }
}
