/** Where each process and row lies, from the top. */
import type { ProcessRows, Row, Spot } from './data.js';

export const AXIS_HEIGHT = 24;
export const HEADING_HEIGHT = 24;
/** Above a group's rows: room for its name, and for the flags of findings. */
export const GROUP_HEIGHT = 19;
const GROUP_GAP = 5;
const heights = { calls: 20, polls: 16, ranges: 17, submissions: 14, pending: 16, contexts: 18, memory: 38 };

export interface Band {
  readonly process: ProcessRows;
  readonly row: Row;
  readonly top: number;
  readonly height: number;
  readonly startsGroup: boolean;
}

export interface Block {
  readonly process: ProcessRows;
  readonly top: number;
  readonly bottom: number;
  readonly bands: readonly Band[];
}

export class Layout {
  readonly blocks: readonly Block[];
  readonly bands: readonly Band[];
  readonly height: number;

  constructor(processes: readonly ProcessRows[]) {
    let y = AXIS_HEIGHT;
    this.blocks = processes.map((process) => {
      const top = y;
      y += HEADING_HEIGHT;
      const bands = process.rows.map((row, position): Band => {
        // Per-thread default streams of one context share their name.
        const startsGroup = row.group !== process.rows[position - 1]?.group || row.kind === 'pending';
        const room = !startsGroup ? 0 : GROUP_GAP + (row.label ? GROUP_HEIGHT : GROUP_GAP);
        const band = { process, row, top: y + room, height: heights[row.kind], startsGroup };
        y = band.top + band.height;
        return band;
      });
      y += 2 * GROUP_GAP;
      return { process, top, bottom: y, bands };
    });
    this.bands = this.blocks.flatMap(({ bands }) => bands);
    this.height = y;
  }

  bandOf({ process, row }: Spot): Band | undefined {
    return this.blocks[process]?.bands[row];
  }

  bandAt(y: number): Band | undefined {
    return this.bands.find(({ top, height }) => y >= top && y < top + height);
  }
}
