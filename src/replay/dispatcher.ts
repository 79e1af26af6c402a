/** Passes what happens in a replay to the rules that care, in their order of precedence. */
import type { FunctionInfo, Mark } from '../trace/call.js';
import type { Findings } from './findings.js';
import { isHiddenFromProgram } from './model/domains.js';
import { hasDiverged } from './model/prediction.js';
import type { Resource, Step, ThreadState, Violation } from './model/view.js';
import type { Observer } from './replay.js';
import type { Watcher } from './rules/rule.js';
import { PredictionTally } from './tally.js';

type WatcherHook = Exclude<keyof Watcher, 'functions' | 'allDomains'>;

export class RuleDispatcher implements Observer {
  readonly tally = new PredictionTally();
  private readonly watchers: Watcher[] = [];
  /** By function id. Most calls interest few rules, and asking all of them would be most of a check's time. */
  private readonly onEntry: (readonly Watcher[] | undefined)[] = [];
  private readonly onReturn: (readonly Watcher[] | undefined)[] = [];
  private onEnd: readonly Watcher[] = [];

  constructor(private readonly findings: () => Findings) {}

  /** Only before the replay starts. */
  add(watcher: Watcher): void {
    this.watchers.push(watcher);
    this.onEnd = this.with('ended');
  }

  entered(step: Step): void {
    const { fn } = step.call;
    this.onEntry[fn.id] ??= this.with('entered', fn);
    for (const watcher of this.onEntry[fn.id] ?? []) watcher.entered?.(step);
  }

  returned(step: Step): void {
    const { fn } = step.call;
    if (step.call.result !== 0 || step.violations.length > 0) this.judge(step);
    this.tally.count(step);
    this.onReturn[fn.id] ??= this.with('returned', fn);
    for (const watcher of this.onReturn[fn.id] ?? []) watcher.returned?.(step);
  }

  marked(mark: Mark, thread: ThreadState): void {
    for (const watcher of this.watchers) watcher.marked?.(mark, thread);
  }

  ended(resource: Resource): void {
    for (const watcher of this.onEnd) watcher.ended?.(resource);
  }

  finished(unreturned: readonly Step[]): void {
    for (const step of unreturned.toSorted((a, b) => b.call.index - a.call.index)) this.judge(step);
    for (const watcher of this.watchers) watcher.finished?.();
  }

  private judge(step: Step): void {
    if (!isHiddenFromProgram(step)) this.explain(step);
    if (hasDiverged(step)) for (const watcher of this.watchers) watcher.diverged?.(step);
  }

  private explain(step: Step): void {
    const findings = this.findings();
    const violations = step.violations.filter((violation) => isBlameworthy(step, violation));
    for (const watcher of this.watchers) {
      if (!hears(watcher, step.call.fn)) continue;
      for (const violation of violations) {
        if (findings.isExplained(step.call)) return;
        watcher.violated?.(step, violation);
      }
      if (findings.isExplained(step.call)) return;
      if (step.failed) watcher.failed?.(step);
    }
  }

  private with(hook: WatcherHook, fn?: FunctionInfo): Watcher[] {
    const wants = (watcher: Watcher): boolean => !fn || (hears(watcher, fn) && (watcher.functions?.(fn) ?? true));
    return this.watchers.filter((watcher) => watcher[hook] && wants(watcher));
  }
}

/** Most rules read results as CUDA's codes, and would misread another domain's. */
function hears({ allDomains }: Watcher, { domain }: FunctionInfo): boolean {
  return domain.cudaResults || allDomains === true;
}

/** A call that succeeded where the model expected a refusal shows the model wrong, not the program. */
function isBlameworthy(step: Step, violation: Violation): boolean {
  if (step.failed || !step.returned) return true;
  if (step.contended) return false;
  const { outcome } = violation;
  if (violation.kind === 'mismatched-free' && violation.allocation.kind === 'imported') return true;
  return (
    outcome === 'accepts' || outcome === 'undefined' || (violation.kind === 'dead-memory' && violation.use !== 'free')
  );
}
