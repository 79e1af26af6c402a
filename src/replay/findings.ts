/** Turns what rules report into findings: one for each bug, with its repeats counted and its consequences folded in. */
import { isHandleType } from '../api/types.js';
import { type Call, hasFailed, outermost } from '../trace/call.js';
import { CallDescriber } from './describe.js';
import type { Finding, Related, Severity } from './report-types.js';
import type { Draft, Link, Rule } from './rules/rule.js';

export const RELATED_LIMIT = 8;
export const OCCURRENCE_LIMIT = 100;
const SITE_LIMIT = 8;
const CONSEQUENCE_LIMIT = 3;
/** Other related calls do not push these out. */
const LEAST_CANDIDATES = 5;

/** The occurrences of one rule at one site, with one cause. */
interface Group {
  readonly rule: Rule;
  /** The first, or for a stall the worst. */
  draft: Draft;
  severity: Severity;
  count: number;
  stalledNs: number;
  /** The first ones, or for a stall the worst. */
  calls: { readonly call: Call; readonly stalledNs: number }[];
  latest: Call;
  readonly consequences: Call[];
}

/** The findings of one process. */
export class Findings {
  private readonly groups = new Map<string, Group>();
  private readonly blamed = new WeakMap<object, Group>();
  /** With the group that accounts for each, unless it was set aside. */
  private readonly explained = new WeakMap<object, Group | undefined>();

  constructor(private readonly describer: CallDescriber) {}

  isBlamed(about: object): boolean {
    return this.blamed.has(about);
  }

  firstBlamed(about: object): Call | undefined {
    return this.blamed.get(about)?.draft.call;
  }

  isExplained(call: Call): boolean {
    return this.explained.has(outermost(call));
  }

  /** Makes the call a consequence of the first of these that an error is about, or explains. */
  foldIntoError(causes: readonly (object | undefined)[], call: Call): boolean {
    const group = causes
      .flatMap((cause) => (cause ? [this.blamed.get(cause), this.explained.get(cause)] : []))
      .find((each) => each?.severity === 'error' || (each?.severity === 'warning' && hasFailed(each.draft.call)));
    if (!group) return false;
    // A failure that the program does not survive is an error.
    group.severity = 'error';
    // It ends the story, so it is never left out.
    group.consequences.splice(CONSEQUENCE_LIMIT - 1, 1, call);
    this.explain(group, call);
    return true;
  }

  /** Something is wrong with the call that cannot be reported, and no other rule is to find fault with it instead. */
  setAside(call: Call): void {
    this.explained.set(outermost(call), undefined);
  }

  report(rule: Rule, draft: Draft): void {
    const { call, about = [] } = draft;
    const severity = draft.severity ?? rule.severity;
    const culprit = about.map((object) => object && this.blamed.get(object)).find(Boolean);
    const repeats = culprit?.rule === rule && culprit.draft.call.site === call.site;
    const group = culprit ?? this.groupOf(rule, draft, severity);
    if (culprit && !repeats) {
      this.follow(culprit, call);
      // A failure that follows from a guess confirms it.
      if (severity === 'error' && hasFailed(call) && culprit.rule.severity === 'error') culprit.severity = 'error';
    } else this.count(group, draft);
    for (const object of about) if (object && !this.blamed.has(object)) this.blamed.set(object, group);
    if (severity !== 'note' || hasFailed(call)) this.explain(group, call);
  }

  fold(about: object | undefined, call: Call): boolean {
    const group = about && this.blamed.get(about);
    if (!group) return false;
    this.follow(group, call);
    this.explain(group, call);
    return true;
  }

  private explain(group: Group, call: Call): void {
    if (!this.explained.get(outermost(call))) this.explained.set(outermost(call), group);
    if (group.severity !== 'note' && hasFailed(call) && makesSomething(call)) this.blamed.set(call.thread, group);
  }

  /** One finding for each group. `mergeFindings` joins those at one line, and gives them their fingerprints. */
  list(keep: (rule: Rule, draft: Draft) => boolean): Finding[] {
    return [...this.groups.values()]
      .filter(({ rule, draft }) => keep(rule, draft))
      .map((group) => this.describe(group));
  }

  private groupOf(rule: Rule, draft: Draft, severity: Severity): Group {
    const { call } = draft;
    const cause =
      draft.stalledNs === undefined ? (draft.candidates?.[0] ?? draft.related?.find(Boolean))?.call.site : undefined;
    const key = `${rule.id} ${severity} ${call.fn.id} ${call.site} ${call.result} ${cause}`;
    let group = this.groups.get(key);
    if (!group) {
      group = { rule, draft, severity, count: 0, stalledNs: 0, calls: [], latest: call, consequences: [] };
      this.groups.set(key, group);
    }
    return group;
  }

  private count(group: Group, draft: Draft): void {
    const { call, stalledNs = 0, count = 1 } = draft;
    group.stalledNs += stalledNs;
    if (stalledNs > (group.draft.stalledNs ?? 0)) group.draft = draft;
    // One runtime call can make several driver calls that are wrong in the same way.
    if (group.count > 0 && outermost(group.latest) === outermost(call)) return;
    group.count += count;
    group.latest = call;
    if (group.calls.length < OCCURRENCE_LIMIT || stalledNs > 0) group.calls.push({ call, stalledNs });
    if (group.calls.length > 2 * OCCURRENCE_LIMIT) group.calls = worstOf(group.calls);
  }

  private follow({ consequences, draft }: Group, call: Call): void {
    const isNew = [draft.call, ...consequences].every((known) => known.site !== call.site);
    if (isNew && consequences.length < CONSEQUENCE_LIMIT) consequences.push(call);
  }

  private describe({ rule, draft, severity, count, stalledNs, calls, consequences }: Group): Finding {
    const { describer } = this;
    // A rule may share its links among occurrences, and one of them is then the call itself.
    const isOwn = ({ role, call }: Link): boolean => role === 'earlier' && call === draft.call;
    const links = (draft.related ?? [])
      .filter((link) => link !== undefined)
      .filter((link) => !isOwn(link))
      .slice(0, RELATED_LIMIT);
    const { candidates = [], candidateCount } = draft;
    const room = Math.max(LEAST_CANDIDATES, RELATED_LIMIT - links.length);
    const followers = consequences.map(
      (call): Link => ({ role: 'consequence', label: this.consequenceLabel(call), call }),
    );
    return {
      ...findingOf(rule, {
        call: describer.describeOutermost(draft.call),
        message: draft.message,
        hint: draft.hint,
        related: [...candidates.slice(0, room), ...links, ...followers]
          .slice(0, RELATED_LIMIT)
          .map((link) => this.relate(link)),
        sites: draft.sites,
      }),
      ...(draft.formerRule && { formerRule: draft.formerRule }),
      ...(draft.formerCall && { formerCall: describer.describeOutermost(draft.formerCall) }),
      severity,
      count,
      ...(candidateCount !== undefined && { candidateCount }),
      ...(candidates.length > room && { moreCandidates: candidates.slice(room).map((link) => this.relate(link)) }),
      ...(draft.stalledNs !== undefined && { stalledMs: stalledNs / 1e6, worstMs: draft.stalledNs / 1e6 }),
      occurrences: worstOf(calls).map(({ call }) => ({
        process: describer.process.info.id,
        index: outermost(call).index,
        durationNs: describer.durationOf(outermost(call)),
      })),
    };
  }

  private consequenceLabel(call: Call): string {
    const name = this.describer.nameOf(call);
    if (call.fn.traits.crash) return `as a result, the process ends with ${name} here`;
    return hasFailed(call) ? `as a result, ${name} fails here` : `${name} is affected here too`;
  }

  private relate({ role, label, call, process }: Link): Related {
    return { role, label, call: (process ? new CallDescriber(process) : this.describer).describeOutermost(call) };
  }
}

function makesSomething({ fn }: Call): boolean {
  return fn.params.some(({ out, type }) => out && (type === 'pointer' || isHandleType(type)));
}

function worstOf(calls: Group['calls']): Group['calls'] {
  return calls
    .toSorted((a, b) => b.stalledNs - a.stalledNs)
    .slice(0, OCCURRENCE_LIMIT)
    .sort((a, b) => a.call.index - b.call.index);
}

type Content = Pick<Finding, 'call' | 'message' | 'hint' | 'related'> & {
  readonly [Key in 'sites' | 'culpritRanks']?: Finding[Key] | undefined;
};

/** A finding of one occurrence, not yet fingerprinted. */
export function findingOf(
  { id, severity }: Pick<Rule, 'id' | 'severity'>,
  { call, message, hint, related, sites = [], culpritRanks = [] }: Content,
): Finding {
  const occurrences = [{ process: call.process.id, index: call.index, durationNs: call.durationNs }];
  return {
    rule: id,
    severity,
    message,
    hint,
    count: 1,
    fingerprint: '',
    ...(culpritRanks.length > 0 && { culpritRanks }),
    call,
    related,
    ...(sites.length > 0 && { sites: sites.slice(0, SITE_LIMIT) }),
    occurrences,
  };
}
