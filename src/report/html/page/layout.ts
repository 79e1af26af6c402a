/**
 * Where each process and row lies, from the top. Threads and streams that are idle around a finding are folded away.
 * They come back as the view reaches their spans, and stay, so that rows do not jump back and forth.
 */
import type { ProcessRows, Row, Spot } from './data.js';
import { firstEndingAfter, type Interval } from './view.js';

export const AXIS_HEIGHT = 24;
export const HEADING_HEIGHT = 24;
/** Above a group's rows: room for its name, and for the flags of findings. */
export const GROUP_HEIGHT = 19;
const GROUP_GAP = 5;
const heights = { calls: 20, polls: 16, ranges: 17, submissions: 14, pending: 16, contexts: 18, memory: 38 };

export interface Band {
  readonly process: ProcessRows;
  readonly row: Row;
  readonly height: number;
  readonly startsGroup: boolean;
  top: number;
}

interface Group {
  readonly bands: Band[];
  folded: boolean;
}

export interface Block {
  readonly process: ProcessRows;
  /** One for each row. */
  readonly bands: readonly Band[];
  readonly groups: readonly Group[];
  top: number;
  bottom: number;
}

export class Layout {
  readonly blocks: readonly Block[];
  /** Those that are not folded away. */
  bands: Band[] = [];
  height = 0;

  constructor(processes: readonly ProcessRows[]) {
    this.blocks = processes.map(blockOf);
    this.#arrange();
  }

  bandOf({ process, row }: Spot): Band | undefined {
    return this.blocks[process]?.bands[row];
  }

  bandAt(y: number): Band | undefined {
    return this.bands.find(({ top, height }) => y >= top && y < top + height);
  }

  foldIdle(view: Interval): void {
    for (const group of this.blocks.flatMap(({ groups }) => groups)) group.folded = isIdle(group, view);
    this.#arrange();
  }

  unfoldActive(view: Interval): void {
    const woken = this.blocks.flatMap(({ groups }) => groups.filter((group) => group.folded && !isIdle(group, view)));
    for (const group of woken) group.folded = false;
    if (woken.length > 0) this.#arrange();
  }

  #arrange(): void {
    let y = AXIS_HEIGHT;
    this.bands = [];
    for (const block of this.blocks) {
      block.top = y;
      y += HEADING_HEIGHT;
      for (const band of block.groups.flatMap(({ folded, bands }) => (folded ? [] : bands))) {
        band.top = band.startsGroup ? y + GROUP_GAP + (band.row.label ? GROUP_HEIGHT : GROUP_GAP) : y;
        y = band.top + band.height;
        this.bands.push(band);
      }
      if (y > block.top + HEADING_HEIGHT) y += 2 * GROUP_GAP;
      block.bottom = y;
    }
    this.height = y;
  }
}

function blockOf(process: ProcessRows): Block {
  const groups: Group[] = [];
  for (const [position, row] of process.rows.entries()) {
    // Per-thread default streams of one context share their name.
    const startsGroup = row.group !== process.rows[position - 1]?.group || row.kind === 'pending';
    if (startsGroup) groups.push({ bands: [], folded: false });
    groups.at(-1)?.bands.push({ process, row, height: heights[row.kind], startsGroup, top: 0 });
  }
  return { process, groups, bands: groups.flatMap(({ bands }) => bands), top: 0, bottom: 0 };
}

function isIdle({ bands }: Group, { start, end }: Interval): boolean {
  return bands.every(({ row: { spans } }) => (spans[firstEndingAfter(spans, start)]?.start ?? Infinity) > end);
}
