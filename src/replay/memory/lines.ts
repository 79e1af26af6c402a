/** A ledger's accounts, summed by source line. */
import { groupBy, least, sum } from '../../base/collections.js';
import type { Stacks } from '../../symbols/frame.js';
import { lineKeyOf } from '../describe.js';
import type { Allocation } from '../model/view.js';
import { deviceOf, type HeldKind, heldKindOf, siteOf, unitOf } from './holdings.js';
import { type Account, type Balance, CACHED } from './ledger.js';

export interface HoldingLine {
  /** The same for one line, kind, device and unit throughout a process. */
  readonly key: string;
  /** The stack that holds the most. */
  readonly account: Account;
  readonly bytes: number;
  readonly count: number;
}

export function keyOf(
  stacks: Stacks,
  { site, kind, device, unit }: Pick<Account, 'site' | 'kind' | 'device' | 'unit'>,
): string {
  return `${kind} ${device} ${unit} ${lineKeyOf(stacks.location(site))}`;
}

/** That of its line. */
export function keyOfHolding(stacks: Stacks, holding: Allocation): string {
  const kind = heldKindOf(holding);
  return kind ? keyOf(stacks, { site: siteOf(holding), kind, device: deviceOf(holding), unit: unitOf(holding) }) : '';
}

/** The largest first. */
export function linesOf(stacks: Stacks, balances: readonly Balance[]): HoldingLine[] {
  const held = balances.filter(({ account }) => account.site !== CACHED);
  return groupBy(held, ({ account }) => keyOf(stacks, account))
    .map((same) => {
      const { account } = least(same, ({ bytes }) => -bytes) ?? same[0];
      const [bytes, count] = [sum(same, (each) => each.bytes), sum(same, (each) => each.count)];
      return { key: keyOf(stacks, account), account, bytes, count };
    })
    .sort((a, b) => b.bytes - a.bytes);
}

/** What lines hold, and what allocators have reserved besides. */
export function totalsOf(balances: readonly Balance[], kinds: readonly HeldKind[]): { held: number; cached: number } {
  const total = (isCached: boolean): number =>
    sum(balances, ({ account, bytes }) =>
      kinds.includes(account.kind) && (account.site === CACHED) === isCached ? bytes : 0,
    );
  return { held: total(false), cached: total(true) };
}
