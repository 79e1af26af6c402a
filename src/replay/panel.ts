/** Passes what happens in a replay to the rules that care, in their order of precedence. */
import type { FunctionInfo, Mark } from '../trace/call.js';
import type { Findings } from './findings.js';
import { CONTEXT_IS_DESTROYED, DEINITIALIZED, INVALID_CONTEXT, NOT_INITIALIZED } from './model/codes.js';
import type { ThreadState } from './model/contexts.js';
import type { Resource } from './model/resource.js';
import type { Step } from './model/step.js';
import type { Violation } from './model/violation.js';
import type { Observer } from './replay.js';
import type { Watcher } from './rules/rule.js';
import { Tally } from './tally.js';

type Hook = Exclude<keyof Watcher, 'functions'>;

export class Panel implements Observer {
  readonly tally = new Tally();
  private readonly watchers: Watcher[] = [];
  /** By function id. Most calls interest few rules, and asking all of them would be most of a check's time. */
  private readonly onEntry: (readonly Watcher[] | undefined)[] = [];
  private readonly onReturn: (readonly Watcher[] | undefined)[] = [];
  private onEnd: readonly Watcher[] = [];

  constructor(private readonly findings: () => Findings) {}

  /** Only before the replay starts. */
  seat(watcher: Watcher): void {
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
    if (!isAbsorbed(step)) this.explain(step);
    if (step.diverged) for (const watcher of this.watchers) watcher.diverged?.(step);
  }

  private explain(step: Step): void {
    const findings = this.findings();
    const violations = step.violations.filter((violation) => isBlameworthy(step, violation));
    for (const watcher of this.watchers) {
      for (const violation of violations) {
        if (findings.isExplained(step.call)) return;
        watcher.violated?.(step, violation);
      }
      if (findings.isExplained(step.call)) return;
      if (step.failed) watcher.failed?.(step);
    }
  }

  private with(hook: Hook, fn?: FunctionInfo): Watcher[] {
    const wants = ({ functions }: Watcher): boolean => !fn || !functions || functions(fn);
    return this.watchers.filter((watcher) => watcher[hook] && wants(watcher));
  }
}

const retried = [NOT_INITIALIZED, INVALID_CONTEXT, CONTEXT_IS_DESTROYED];

/** Whether the runtime dealt with a driver call's trouble itself, so that the program never saw it. */
function isAbsorbed(step: Step): boolean {
  const { call } = step;
  // Every copy of the runtime tidies up at exit, even in a forked child or after the driver has gone.
  if (!call.parent && [NOT_INITIALIZED, DEINITIALIZED].includes(call.result) && call.fn.traits.teardown)
    return step.byRuntime;
  if (!step.byRuntime) return false;
  if (step.failed && step.call.parent?.result === 0) return true;
  // The runtime initialises lazily: it tries the call, and on these failures binds the primary context and tries again.
  if (step.failed && !retried.includes(call.result)) return false;
  return step.violations.some((violation) =>
    violation.kind === 'dead-context'
      ? violation.context.kind === 'primary' && step.returned
      : step.failed && (violation.kind === 'no-context' || violation.kind === 'not-initialised'),
  );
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
