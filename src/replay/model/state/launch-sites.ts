import type { Call } from '../../../trace/call.js';

/** What earlier launches from each site have shown of their kernels' pointers. */
export class LaunchSites {
  /** By site. */
  readonly latest: (Call | undefined)[] = [];
  /** By site, kernel and offset: whether the pointer there begins a buffer or ends one. */
  private readonly meanings = new Map<string, 'start' | 'end'>();

  /** `index` is the pointer's place among the call's items. */
  meaningOf(call: Call, index: number): 'start' | 'end' | undefined {
    return this.meanings.get(keyOf(call, index));
  }

  learn(call: Call, index: number, meaning: 'start' | 'end'): void {
    this.meanings.set(keyOf(call, index), meaning);
  }
}

function keyOf({ site, kernel, items }: Call, index: number): string {
  return `${site} ${kernel?.id} ${items[index]}`;
}
