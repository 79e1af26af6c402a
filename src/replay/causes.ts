/** What each occurrence of a finding leads back to. A finding holds that for one only; a timeline draws them all. */
import { obtain } from '../base/collections.js';
import type { Frame } from '../symbols/frame.js';
import { outermost } from '../trace/call.js';
import { type CallDescriber, lineKeyOf } from './describe.js';
import type { RelatedRole } from './report-types.js';
import type { Draft, Rule } from './rules/rule.js';

/** A call that the program itself made. */
export interface CallId {
  /** A `ProcessRef.id`. */
  readonly process: string;
  readonly index: number;
}

export interface Cause extends CallId {
  readonly role: RelatedRole;
  readonly label: string;
}

export interface CausedCall extends CallId {
  readonly causes: readonly Cause[];
}

type TimedCall = CausedCall & { readonly stalledNs: number };

/** By `causeKey`. */
export type CausesByLine = ReadonlyMap<string, readonly TimedCall[]>;

/** Of one rule at one line: the longest stalls, or else the first occurrences. */
const KEPT = 500;

export function causeKey(rule: string, name: string, location: Frame | null): string {
  return `${rule} ${name} ${lineKeyOf(location)}`;
}

export function longest(calls: readonly TimedCall[]): TimedCall[] {
  return calls.toSorted((a, b) => b.stalledNs - a.stalledNs).slice(0, KEPT);
}

export class CauseLog {
  private readonly lines = new Map<string, { calls: TimedCall[]; floorNs: number }>();

  constructor(private readonly describer: CallDescriber) {}

  add(rule: Rule, { call, related = [], stalledNs = 0 }: Draft): void {
    const { describer } = this;
    const { index, site } = outermost(call);
    const key = causeKey(rule.id, describer.nameOf(call), describer.stacks.location(site));
    const line = obtain(this.lines, key, () => ({ calls: [], floorNs: -1 }));
    if (stalledNs <= line.floorNs) return;
    const causes = related
      .filter((link) => link !== undefined)
      .map(({ process = describer.process, call: cause, role, label }) => ({
        process: process.info.id,
        index: outermost(cause).index,
        role,
        label,
      }));
    if (line.calls.push({ process: describer.process.info.id, index, causes, stalledNs }) < 2 * KEPT) return;
    line.calls = longest(line.calls);
    line.floorNs = line.calls.at(-1)?.stalledNs ?? 0;
  }

  byLine(): CausesByLine {
    return new Map(Array.from(this.lines, ([key, { calls }]) => [key, longest(calls)]));
  }
}
