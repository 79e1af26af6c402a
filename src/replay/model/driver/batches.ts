/** Batches of copies. A copy with attributes is a batch of one. */
import type { FunctionInfo } from '../../../trace/call.js';
import { CAPTURE_UNSUPPORTED, INVALID_VALUE } from '../codes.js';
import type { Model } from '../model.js';
import { checkIndependent, touchBriefly } from '../races.js';
import type { Use } from '../state/memory.js';
import type { Step, Transfer, TransferSide } from '../step.js';
import { submit } from '../work.js';
import { checkArray } from './arrays.js';
import { checkRegion, linear, type TransferRegion } from './regions.js';
import type { Handlers, Semantics } from './semantics.js';
import { isSettled } from './transfers.js';

/** Of CUmemcpySrcAccessOrder. With these a source may be read after the call has returned. */
const IN_STREAM_ORDER = 1;
const IN_ANY_ORDER = 3;

function checkStream({ captures, quirks: { batchWithoutContext } }: Model, step: Step): void {
  if (step.stream?.kind === 'legacy') step.refuse(INVALID_VALUE, 'a batch cannot go into the legacy default stream');
  else if (captures.of(step.stream)) step.refuse(CAPTURE_UNSUPPORTED, 'a batch cannot be captured');
  else if (!step.context && batchWithoutContext !== 0) {
    step.violate({ kind: 'no-context', outcome: batchWithoutContext ? [batchWithoutContext] : 'open' });
  }
}

function batch(model: Model, fn: FunctionInfo): Handlers {
  const isList = fn.items.length > 0;
  const columns = isList ? fn.items : fn.params;
  const column = (name: string): number => columns.findIndex((each) => each.name.split('.').at(-1) === name);
  const [size, order] = [column('size'), column('srcAccessOrder')];
  const side = (name: 'src' | 'dst', kind: TransferRegion['kind']) => {
    const [address, span, handle] = [column(name), column(`${name}Span`), column(`${name}Array`)];
    return (step: Step, row: readonly number[], uses: Use[]): TransferSide => {
      if (row[handle]) return checkArray(model, step, row[handle]);
      const bytes = row[span] ?? row[size] ?? 0;
      // The gaps of a 3D copy are not recorded, so its span says too little for a race.
      return checkRegion(
        model,
        step,
        linear(kind, 'unified', row[address] ?? 0, bytes),
        bytes === row[size] ? uses : [],
      );
    };
  };
  const [source, destination] = [side('src', 'read'), side('dst', 'write')];
  return {
    enter(step) {
      checkStream(model, step);
      const values = isList ? step.call.items : step.call.args;
      const [copies, lasting, brief]: [Use[][], Use[], Use[]] = [[], [], []];
      let transfer: Transfer | undefined;
      for (let start = 0; start < values.length; start += columns.length) {
        const row = values.slice(start, start + columns.length);
        if (row[size] === 0) step.refuse(INVALID_VALUE, 'a copy is empty');
        if (row[order] === 0) step.refuse(INVALID_VALUE, "a copy's attributes give no source access order");
        const uses: Use[] = [];
        const [to, from] = [destination(step, row, uses), source(step, row, uses)];
        // Format 1 lacks the order, so any source there may have been read by the time that the call returns.
        const readsLater = row[order] === IN_STREAM_ORDER || row[order] === IN_ANY_ORDER;
        for (const use of uses) (use.kind === 'read' && !readsLater ? brief : lasting).push(use);
        copies.push(uses);
        const bytes = (transfer?.bytes ?? 0) + (row[size] ?? 0);
        // One pageable side makes the whole batch behave as pageable.
        const decisive = !transfer || to === 'pageable' || from === 'pageable' ? { from, to } : transfer;
        transfer = { from: decisive.from, to: decisive.to, bytes, async: true };
      }
      if (!transfer) return;
      step.transfer = transfer;
      submit(model, step, 'copy', lasting);
      const { work } = step;
      if (!work) return;
      for (const use of brief) touchBriefly(model, step, work, use);
      if (copies.length > 1) checkIndependent(step, work, copies);
      if (isSettled(transfer)) step.awaited = [work];
    },
  };
}

export const batchCalls: readonly Semantics[] = [
  {
    functions: [
      'cuMemcpy3DBatchAsync',
      'cuMemcpy3DWithAttributesAsync',
      'cuMemcpyBatchAsync',
      'cuMemcpyWithAttributesAsync',
    ],
    needs: 'stream',
    submits: true,
    mindsCurrent: true,
    bind: batch,
  },
];
