/** Words a hang across ranks, as a finding of its own or as the end of another's story. */
import { distinct, groupBy } from '../../../base/collections.js';
import { counted, formatMs, formatNs, formatRanks } from '../../../base/units.js';
import { lineKeyOf } from '../../describe.js';
import { findingOf, RELATED_LIMIT } from '../../findings.js';
import type { CallReport, Finding, Related, Severity, Site } from '../../report-types.js';
import { CUT_SHORT_WARNING_NS, RANK_WAIT_NS } from '../stalls/thresholds.js';
import { capitalised } from '../words.js';
import type { Hang } from './roots.js';
import type { Rank, Wait } from './wait-graph.js';

const LINKS_SHOWN = 3;
const PLACES_SHOWN = 3;
/** Longer than a program takes to wind up. */
const LONG_AWAY_MS = 5000;

const hints = {
  away: 'The others only wait for it. Find what it is waiting for or looping over there: a loader, a lock, a file or a socket.',
  unsampled:
    'The others only wait for it. It is somewhere after the call shown, in code that makes no CUDA call; a debugger or py-spy on the live process says where.',
  busy: 'The others only wait for it. Look for a loop that does not end on this rank, or for work that it alone does and that outlasts the timeout.',
  failed: 'Any wait, timeout or NCCL error of the others follows from that. Read the end of its own log.',
  killed:
    "Any wait, timeout or NCCL error of the others follows from that. If its own log says nothing, look in its host's kernel log (dmesg) for the out-of-memory killer, and in the scheduler's.",
  late: 'It was stuck there before it ended, and may have been ended for that. Find what it was waiting for, and read the end of its own log.',
  blocked: 'The others only wait for it. Look at the work that its own GPU had not finished.',
  unseen: 'Check the traces of all hosts together. A rank that has no trace made no CUDA call, or could not write one.',
  circle: 'Each waits for an operation that another would issue next. Give all ranks one order of operations.',
  network:
    "No rank is missing, so suspect the network or a GPU: look at NCCL_DEBUG=WARN and at each host's kernel log (dmesg). A kernel ahead of it on some rank may also never end.",
};

export function numbersOf(ranks: readonly Rank[]): number[] {
  return distinct(ranks.flatMap(({ number }) => number ?? [])).sort((a, b) => a - b);
}

function nameOf(ranks: readonly Rank[]): string {
  return formatRanks(numbersOf(ranks));
}

function waitersOf(waits: readonly Wait[]): Rank[] {
  return waits.map(({ rank }) => rank);
}

function functionOf({ via, function: name }: CallReport): string {
  return via ?? name;
}

function endingOf({ ending }: Rank, several: boolean): string {
  const was = several ? 'were' : 'was';
  if (ending.kind === 'exit') return ending.code ? `exited with status ${ending.code}` : 'exited';
  if (ending.kind !== 'abrupt') return 'failed';
  return ending.signal ? `${was} killed by ${ending.signal}` : 'died';
}

/** A signal that ends a hung job can end the rank that is outside CUDA well before those that are inside. */
function wasStuck({ positions: [position], blocked, hasFaulted }: Rank): boolean {
  return !blocked && !hasFaulted && (position?.site.ms ?? 0) >= LONG_AWAY_MS;
}

function hintFor({ trouble }: Hang, root: Rank): string {
  const { ending, positions } = root;
  if (trouble === 'away') return positions[0]?.isSeen ? hints.away : hints.unsampled;
  if (trouble !== 'failed') return hints.blocked;
  if (wasStuck(root)) return hints.late;
  return ending.kind === 'abrupt' && (ending.signal ?? 'SIGKILL') === 'SIGKILL' ? hints.killed : hints.failed;
}

/** What the roots do, as the start of a sentence. */
function rootClause({ trouble, roots }: Hang, root: Rank): string {
  const [name, several] = [nameOf(roots), roots.length > 1];
  const had = root.ending.kind !== 'running' ? 'had' : several ? 'have' : 'has';
  if (trouble === 'failed' && wasStuck(root))
    return `${name} ${endingOf(root, several)} after ${formatMs(root.positions[0]?.site.ms ?? 0)} outside CUDA`;
  if (trouble === 'failed') return `${name} ${root.hasFaulted ? 'had a fault' : endingOf(root, several)} first`;
  if (trouble === 'held') return `the GPU of ${name} ${had === 'had' ? had : 'has'} not got past an earlier kernel`;
  if (root.blocked)
    return `${name} ${had} been in ${functionOf(root.blocked)} for ${formatNs(ageOf(root, root.blocked))}`;
  return `${name} ${had} been outside CUDA for ${formatNs(root.idleNs)}`;
}

function ageOf({ ending }: Rank, { startNs }: CallReport): number {
  return Math.max(0, ending.time - startNs);
}

/** As in "ranks 0-1 waited for it in ncclAllReduce, with rank 2 held up in turn". */
function waitClause({ chain, roots }: Hang, [nearest, ...alike]: readonly [Wait, ...Wait[]]): string {
  const waiters = waitersOf([nearest, ...alike]);
  const verb = nearest.rank.ending.kind !== 'running' ? 'waited' : waiters.length > 1 ? 'wait' : 'waits';
  const whom = roots.length > 1 ? ' for them' : roots.length > 0 ? ' for it' : '';
  const behind = waitersOf(chain.slice(1).flat());
  const rest = behind.length > 0 ? `, with ${nameOf(behind)} held up in turn` : '';
  return `${nameOf(waiters)} ${verb}${whom} in ${functionOf(nearest.call)}${rest}`;
}

function wordsOf(hang: Hang, waits: readonly [Wait, ...Wait[]]): Pick<Finding, 'message' | 'hint'> {
  const { trouble, roots, holdups } = hang;
  const [[root], [{ holdup, ageNs }]] = [roots, waits];
  const waiting = waitClause(hang, waits);
  const say = (message: string, hint: string) => ({ message: `${capitalised(message)}.`, hint });
  if (root && trouble === 'away' && root.idleNs < Math.min(ageNs / 2, RANK_WAIT_NS))
    return say(`${nameOf(roots)} went on with other work for ${formatNs(ageNs)}, while ${waiting}`, hints.busy);
  if (root)
    return say(`${rootClause(hang, root)}, ${trouble === 'failed' ? 'and' : 'while'} ${waiting}`, hintFor(hang, root));
  const after = `for ${formatNs(ageNs)}, ${waiting}`;
  const unseen = holdups.reduce((most, each) => Math.max(most, each.unseen), 0);
  if (unseen > 0) return say(`${after}; the trace lacks ${counted(unseen, 'rank')} that must take part`, hints.unseen);
  const isCircle =
    holdup.absent.length > 0 && holdup.absent.every(({ waits }) => waits.some((wait) => wait.holdup.absent.length > 0));
  if (isCircle) return say(`${after}: they wait for each other`, hints.circle);
  return say(`${after}${holdup.absent.length > 0 ? '' : ', which all its ranks have issued'}`, hints.network);
}

function linksOf({ chain, roots }: Hang, role: Related['role']): Related[] {
  const nearer = new Set(roots);
  return chain.slice(0, LINKS_SHOWN).map((waits) => {
    const [{ holdup, call }] = waits;
    const causes = (holdup.absent.length > 0 ? holdup.absent : holdup.ranks).filter((rank) => nearer.has(rank));
    const awaited = causes.length > 0 ? causes : holdup.absent;
    for (const { rank } of roots.length > 0 ? waits : []) nearer.add(rank);
    const whom = awaited.length > 0 ? ` for ${nameOf(awaited)}` : '';
    const verb = waits.length > 1 ? 'wait' : 'waits';
    return {
      role,
      label: `${nameOf(waitersOf(waits))} ${verb}${whom} in this ${functionOf(call)}${holdup.place}`,
      call,
    };
  });
}

/** Where the roots are, the commonest place first. */
function sitesOf({ roots }: Hang): Site[] {
  const placed = roots.flatMap((rank) => rank.positions.map(({ site }, thread) => ({ rank, site, thread })));
  return groupBy(placed, ({ site }) => lineKeyOf(site.location))
    .sort((a, b) => a[0].thread - b[0].thread || b.length - a.length)
    .slice(0, PLACES_SHOWN)
    .map(([{ rank, site, thread }, ...rest]) => {
      const others = rest.map((each) => each.rank).filter((other) => other !== rank);
      const subject = `${thread > 0 ? 'another thread of ' : ''}${nameOf([rank])}`;
      return { ...site, label: `${subject} ${site.label}${others.length > 0 ? `, as ${nameOf(others)} too` : ''}` };
    });
}

/** As for one process, an orderly exit ends a healthy job in the same way as a hung one. */
function severityOf({ trouble, chain }: Hang): Severity {
  const waits = chain.flat();
  const ended = (...kinds: string[]): boolean => waits.some(({ rank }) => kinds.includes(rank.ending.kind));
  if (trouble === 'failed' || ended('abrupt', 'timeout')) return 'error';
  const gaveUp = ({ rank: { ending }, ageNs }: Wait): boolean =>
    ending.kind === 'exit' && ending.code !== 0 && ageNs >= CUT_SHORT_WARNING_NS;
  return ended('running') || waits.some(gaveUp) ? 'warning' : 'note';
}

/** The ranks that wait, or else all that the death of the roots ended. */
function victimsOf({ chain, ranks, roots }: Hang): Rank[] {
  const isRoot = new Set(roots);
  return chain.length > 0 ? waitersOf(chain.flat()) : ranks.filter((rank) => !isRoot.has(rank));
}

function contentOf(hang: Hang): Pick<Finding, 'call' | 'message' | 'hint'> | undefined {
  const [[waits], [root]] = [hang.chain, hang.roots];
  if (waits) return { call: waits[0].rank.blocked ?? waits[0].call, ...wordsOf(hang, waits) };
  const call = root?.blocked ?? root?.last;
  if (!root || !call) return undefined;
  const message = `${capitalised(rootClause(hang, root))}, and ${nameOf(victimsOf(hang))} ended after that.`;
  return { call, message, hint: hintFor(hang, root) };
}

export function ownFinding(rule: string, hang: Hang): Finding[] {
  const content = contentOf(hang);
  if (!content) return [];
  const finding = findingOf(
    { id: rule, severity: severityOf(hang) },
    { ...content, related: linksOf(hang, 'waited-for'), sites: sitesOf(hang), culpritRanks: numbersOf(hang.roots) },
  );
  return [{ ...finding, ranks: numbersOf(victimsOf(hang)) }];
}

/** Adds what became of the others to what a root reported of itself. */
export function withWaiters(cause: Finding, hang: Hang): Finding {
  const [[link], [waits], victims] = [linksOf(hang, 'consequence'), hang.chain, victimsOf(hang)];
  const culprits = hang.roots.filter(({ process }) => process.id === cause.call.process.id);
  const upshot = waits ? waitClause({ ...hang, roots: [] }, waits) : `${nameOf(victims)} ended`;
  return {
    ...cause,
    message: `${cause.message} As a result, ${upshot}.`,
    related: link ? [...cause.related.slice(0, RELATED_LIMIT - 1), link] : cause.related,
    ...(cause.rule === 'unfinished-call' && !cause.sites && hang.trouble === 'blocked' && { sites: sitesOf(hang) }),
    ranks: numbersOf([...culprits, ...victims]),
    culpritRanks: numbersOf(culprits),
  };
}

/** Adds to a mismatch where its ranks then hung. */
export function withHang(mismatch: Finding, hang: Hang): Finding {
  const stuck = hang.ranks.flatMap((rank) => (rank.blocked ? { rank, call: rank.blocked } : []));
  const links = groupBy(stuck, ({ call }) => lineKeyOf(call.location))
    .sort((a, b) => b.length - a.length)
    .slice(0, LINKS_SHOWN - 1)
    .map((same): Related => {
      const ranks = same.map(({ rank }) => rank);
      const label = `as a result, ${nameOf(ranks)} ${ranks.length > 1 ? 'hang' : 'hangs'} here`;
      return { role: 'consequence', label, call: same[0].call };
    });
  const sites = hang.trouble === 'away' ? sitesOf(hang) : [];
  return {
    ...mismatch,
    related: [...mismatch.related, ...links].slice(0, RELATED_LIMIT),
    ...(sites.length > 0 && { sites }),
  };
}
