import type { ProcessTrace, Trace } from '../trace/process.js';
import { CallDescriber } from './describe.js';
import { Findings } from './findings.js';
import { semanticsOf } from './model/calls/index.js';
import { Panel } from './panel.js';
import { type Observer, Replay } from './replay.js';
import type { Finding } from './report-types.js';
import { rules as builtInRules } from './rules/index.js';
import type { Rule, RuleSettings, Scene, Watcher } from './rules/rule.js';

export interface CheckSettings extends RuleSettings {
  /** In order of precedence. The built-in ones by default. */
  readonly rules?: readonly Rule[];
}

/** What checking one process yields: plain data, which can cross between threads. */
export interface ProcessResult {
  readonly id: string;
  readonly runMs: number;
  readonly calls: number;
  readonly counted: number;
  readonly threads: number;
  readonly predicted: number;
  readonly divergences: number;
  readonly unmodelled: readonly string[];
  readonly losses: readonly string[];
  readonly findings: readonly Finding[];
  /** What each rule published, by its id. */
  readonly facts: ReadonlyMap<string, readonly unknown[]>;
}

/** The rules at work on one process. Step `replay` to its end, or leave that to `finish`. */
export class ProcessCheck {
  readonly replay: Replay;
  readonly describer: CallDescriber;
  private readonly panel = new Panel(() => this.findings);
  private readonly findings: Findings;
  private readonly facts = new Map<string, unknown[]>();
  private readonly sharedState = new Map<unknown, Watcher>();

  /** `observer` sees the replay beside the rules. */
  constructor(
    trace: Trace,
    private readonly process: ProcessTrace,
    private readonly settings: CheckSettings = {},
    observer?: Observer,
  ) {
    this.replay = new Replay(process, { trace, observer: this.panel });
    this.describer = new CallDescriber(process, this.replay.model.contexts);
    this.findings = new Findings(this.describer);
    for (const rule of settings.rules ?? builtInRules) this.panel.seat(rule.watch(this.sceneFor(rule)));
    if (observer) this.panel.seat(observer);
  }

  finish(onProgress?: (fraction: number) => void): ProcessResult {
    const { process, replay } = this;
    const { tally } = this.panel;
    for (let step = replay.next(); step; step = replay.next()) {
      if (onProgress && (step.call.index & 0xffff) === 0) onProgress(replay.progress);
    }
    this.panel.finished(replay.inFlight);
    const lostFrom = Math.min(...process.losses.map(({ from }) => from || Number.POSITIVE_INFINITY));
    const trusts = (rule: Rule): boolean => !rule.restsOnAbsence || process.losses.length === 0;
    return {
      id: process.info.id,
      runMs: process.ending.time / 1e6,
      calls: tally.calls + replay.inFlight.length,
      counted: process.counts.reduce((sum, { byProgram }) => sum + byProgram, 0),
      threads: process.threads.length,
      predicted: tally.predicted,
      divergences: tally.divergences,
      unmodelled: this.unmodelled(),
      losses: process.losses.map(({ reason }) => reason),
      findings: this.findings.list((rule, call) => trusts(rule) && call.start < lostFrom),
      facts: process.losses.length === 0 ? this.facts : new Map(),
    };
  }

  private unmodelled(): string[] {
    const { functions, counts } = this.process;
    const logged = functions.filter((fn) => this.panel.tally.hasSeen(fn) && !semanticsOf(fn) && !fn.traits.query);
    const unknown = counts.filter(({ fn, byProgram }) => fn.unknown && byProgram > 0).map(({ fn }) => fn);
    return [...logged, ...unknown].map(({ name }) => name);
  }

  private sceneFor(rule: Rule): Scene {
    const { findings, facts, sharedState, replay } = this;
    const scene: Scene = {
      process: this.process,
      model: replay.model,
      describer: this.describer,
      settings: this.settings,
      inheritance: replay.inheritance,
      inFlight: replay.inFlight,
      report: (draft) => findings.report(rule, draft),
      fold: (about, call) => findings.fold(about, call),
      isBlamed: (about) => findings.isBlamed(about),
      isExplained: (call) => findings.isExplained(call),
      publish: (fact) => void (facts.get(rule.id)?.push(fact) ?? facts.set(rule.id, [fact])),
      shared: <T extends Watcher>(create: (scene: Scene) => T): T => {
        if (!sharedState.has(create)) {
          const watcher = create(scene);
          sharedState.set(create, watcher);
          this.panel.seat(watcher);
        }
        return sharedState.get(create) as T;
      },
    };
    return scene;
  }
}
