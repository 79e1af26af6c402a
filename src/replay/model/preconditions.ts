import type { Resource } from './state/resources.js';
import type { Violation } from './violation.js';

const NO_VIOLATIONS: readonly Violation[] = [];

/** What the model found when it checked a call. prediction.ts says what follows for the result. */
export class Preconditions {
  violations: readonly Violation[] = NO_VIOLATIONS;
  /** Something that the result depends on is unknown to the model, so a call without violations may still fail. */
  open = false;
  /** Another thread changed what the call depends on while it ran, so any result is possible and none is blamed. */
  contended = false;

  violate(violation: Violation): void {
    this.violations = [...this.violations, violation];
  }

  /** States that the driver does not, or may not, refuse the violations from this position on. */
  excuse(from: number, outcome: 'accepts' | 'open'): void {
    if (from === this.violations.length) return;
    this.violations = this.violations.map((violation, at) => (at < from ? violation : { ...violation, outcome }));
  }

  /** States that the refusals which the model expects may rest on calls that it never saw. */
  doubtRefusals(): void {
    if (this.violations.length === 0) return;
    this.violations = this.violations.map((each) =>
      typeof each.outcome === 'string' ? each : { ...each, outcome: 'open' },
    );
  }

  /** States a plain reason for which the driver refuses the call. */
  refuse(result: number, why: string, resource?: Resource): void {
    this.violate({ kind: 'invalid', why, resource, outcome: [result] });
  }

  /** States that the driver refuses a null pointer or handle, such as a failed allocation or creation leaves behind. */
  refuseNull(result: number, what: string): void {
    this.violate({ kind: 'null-argument', what, outcome: [result] });
  }
}
