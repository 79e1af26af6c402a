/** A check for a timeline, which wants more than findings hold: the cause of each stall, not only of the worst. */
import { applyPolicy, type JudgedResult, type Policy } from '../../config/policy.js';
import { check } from '../../replay/check.js';
import type { CallReport, Finding, RelatedRole } from '../../replay/report-types.js';
import { rules } from '../../replay/rules/index.js';
import type { Draft, Rule, RuleSettings, Scene } from '../../replay/rules/rule.js';
import type { Frame } from '../../symbols/frame.js';
import { outermost } from '../../trace/call.js';
import type { Trace } from '../../trace/process.js';
import { formatPlace, nameOf } from '../calls.js';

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

export interface Occurrence extends CallId {
  readonly causes: readonly Cause[];
}

export interface Located {
  readonly finding: Finding;
  /** The one that the finding describes comes first, and of stalls the longest follow. */
  readonly occurrences: readonly Occurrence[];
}

export interface LocatedResult {
  readonly result: JudgedResult;
  /** In the order of the result's findings. */
  readonly located: readonly Located[];
}

export interface LocateOptions {
  readonly settings: RuleSettings;
  readonly policy: Policy;
  readonly onProgress?: (fraction: number) => void;
}

type Noted = Occurrence & { readonly stalledNs: number };

/** Of one rule at one line: the longest stalls, or else the first occurrences. */
const MAX_OCCURRENCES = 500;

export function idOf({ process, index }: CallReport): CallId {
  return { process: process.id, index };
}

export async function checkAndLocate(trace: Trace, options: LocateOptions): Promise<LocatedResult> {
  const { settings, policy, onProgress } = options;
  const notes = new Notes();
  const overheard = rules.map((rule) => overhear(rule, (scene, draft) => notes.add(rule, scene, draft)));
  const result = applyPolicy(await check(trace, { ...settings, rules: overheard, onProgress }), policy);
  return {
    result,
    located: result.findings.map((finding) => ({ finding, occurrences: notes.occurrencesOf(finding) })),
  };
}

function overhear(rule: Rule, listen: (scene: Scene, draft: Draft) => void): Rule {
  return {
    ...rule,
    watch: (scene) =>
      rule.watch({
        ...scene,
        report(draft) {
          listen(scene, draft);
          scene.report(draft);
        },
      }),
  };
}

class Notes {
  readonly #byPlace = new Map<string, { noted: Noted[]; floorNs: number }>();

  add(rule: Rule, { process, describer }: Scene, { call, related = [], stalledNs = 0 }: Draft): void {
    const { index, site } = outermost(call);
    const key = placeKey(rule.id, describer.nameOf(call), describer.stacks.location(site));
    const place = this.#byPlace.get(key) ?? { noted: [], floorNs: -1 };
    this.#byPlace.set(key, place);
    if (stalledNs <= place.floorNs) return;
    const causes = related
      .filter((link) => link !== undefined)
      .map((link) => ({
        process: (link.process ?? process).info.id,
        index: outermost(link.call).index,
        role: link.role,
        label: link.label,
      }));
    if (place.noted.push({ process: process.info.id, index, causes, stalledNs }) < 2 * MAX_OCCURRENCES) return;
    place.noted = longest(place.noted);
    place.floorNs = place.noted.at(-1)?.stalledNs ?? 0;
  }

  occurrencesOf({ rule, call, related, occurrences, stalledMs }: Finding): Occurrence[] {
    const noted = longest(this.#byPlace.get(placeKey(rule, nameOf(call), call.location))?.noted ?? []);
    const keyOf = ({ process, index }: CallId): string => `${process} ${index}`;
    const causesOf = new Map(noted.map((each) => [keyOf(each), each.causes]));
    const causes = related.filter(({ role }) => role !== 'consequence');
    const candidates: Occurrence[] = [
      { ...idOf(call), causes: causes.map(({ call: cause, role, label }) => ({ ...idOf(cause), role, label })) },
      // Stalls at one line are one finding. Other faults there can be several, each with its own cause.
      ...(stalledMs === undefined ? [] : noted),
      ...occurrences.map((each) => ({ ...each, causes: causesOf.get(keyOf(each)) ?? [] })),
    ];
    const seen = new Set<string>();
    return candidates.filter((each) => !seen.has(keyOf(each)) && seen.add(keyOf(each)));
  }
}

function placeKey(rule: string, name: string, location: Frame | null): string {
  return `${rule} ${name} ${formatPlace(location)}`;
}

function longest(noted: readonly Noted[]): Noted[] {
  return noted.toSorted((a, b) => b.stalledNs - a.stalledNs).slice(0, MAX_OCCURRENCES);
}
