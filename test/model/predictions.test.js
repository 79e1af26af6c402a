// Each row sets up some state, makes one last call, and gives what the model must say of it.

import test from 'ava';
import { driver } from '../../dist/api/domains.js';
import { resultName } from '../../dist/api/results.js';
import { predictedResults, predictionOf } from '../../dist/replay/model/prediction.js';
import { Replay } from '../../dist/replay/replay.js';
import { buildTrace } from '../helpers/build-trace.js';

const GRANULE = 2 << 20;
const INVALID = 'CUDA_ERROR_INVALID_VALUE';
const geometry = { gridDimX: 1, gridDimY: 1, gridDimZ: 1, blockDimX: 1, blockDimY: 1, blockDimZ: 1 };

const allocate = (cu) => cu.call('cuMemAlloc', { bytesize: 4096 }).dptr;

function predict(program, attributes = {}) {
  const device = { memory: 2 ** 36, attributes: { INTEGRATED: 0, PAGEABLE_MEMORY_ACCESS: 0, ...attributes } };
  const cu = buildTrace({ devices: [device] });
  cu.call('cuInit');
  cu.call('cuCtxCreate');
  program(cu);
  const replay = new Replay(cu.trace().processes[0]);
  let last;
  for (let step = replay.next(); step; step = replay.next()) last = step;
  if (predictionOf(last) !== 'failure') return predictionOf(last);
  return predictedResults(last)
    .map((result) => resultName(driver, result))
    .join();
}

const fillArray = (ByteCount) => (cu) => {
  const shape = { 'pAllocateArray.Width': 16, 'pAllocateArray.Format': 3, 'pAllocateArray.NumChannels': 2 };
  const dstArray = cu.call('cuArrayCreate', shape).pHandle;
  cu.call('cuMemcpyDtoA', { dstArray, dstOffset: 8, srcDevice: allocate(cu), ByteCount });
};

const launchWithShared = (sharedMemBytes, optIn) => (cu) => {
  const f = cu.call('cuModuleGetFunction', { hmod: cu.call('cuModuleLoadData').module, name: 'scale' }).hfunc;
  if (optIn) cu.call('cuFuncSetAttribute', { hfunc: f, attrib: 8, value: optIn });
  cu.call('cuLaunchKernel', { f, ...geometry, sharedMemBytes });
};

const setBytesAt = (place) => (cu) => cu.call('cuMemsetD8', { dstDevice: place(allocate(cu)), N: 8 });

const setMemsetParams = (add) => (cu) => {
  const params = (name) => ({
    [`${name}.dst`]: allocate(cu),
    [`${name}.elementSize`]: 1,
    [`${name}.width`]: 8,
    [`${name}.height`]: 1,
  });
  const hGraph = cu.call('cuGraphCreate').phGraph;
  const hNode = cu.call(add, { hGraph, ...(add === 'cuGraphAddMemsetNode' && params('memsetParams')) }).phGraphNode;
  cu.call('cuGraphMemsetNodeSetParams', { hNode, ...params('nodeParams') });
};

const recordInContext = (another) => (cu) => {
  const hEvent = cu.call('cuEventCreate').phEvent;
  cu.call('cuCtxRecordEvent', { hCtx: another ? cu.call('cuCtxCreate').pctx : cu.context, hEvent });
};

function launchReusedHandle(cu) {
  const { library } = cu.call('cuLibraryLoadData');
  const kernel = cu.call('cuLibraryGetKernel', { library, name: 'scale' }).pKernel;
  const f = cu.call('cuKernelGetFunction', { kernel }).pFunc;
  cu.call('cuLibraryUnload', { library });
  cu.call('cuCtxCreate');
  cu.call('cuModuleGetFunction', { hfunc: f, hmod: cu.call('cuModuleLoadData').module, name: 'scale' });
  cu.call('cuLaunchKernel', { f, ...geometry });
}

const rows = [
  ["a kernel with the handle of an unloaded library's function", launchReusedHandle, 'success'],
  ['a copy that fills an array', fillArray(120), 'success'],
  ['a copy past the end of an array', fillArray(128), INVALID],
  ['48 KiB of shared memory', launchWithShared(49_152), 'success'],
  ['more shared memory without opting in', launchWithShared(49_153), INVALID],
  ['as much shared memory as was opted in to', launchWithShared(65_536, 65_536), 'success'],
  ['more shared memory than was opted in to', launchWithShared(65_537, 65_536), INVALID],
  ['a size that the device could hold', (cu) => cu.call('cuMemAlloc', { bytesize: 2 ** 36 }), 'success'],
  ['a size beyond the device', (cu) => cu.call('cuMemAlloc', { bytesize: 2 ** 37 }), 'CUDA_ERROR_OUT_OF_MEMORY'],
  ['managed memory attached to nothing', (cu) => cu.call('cuMemAllocManaged', { bytesize: 8, flags: 0 }), INVALID],
  ['a whole granule', (cu) => cu.call('cuMemCreate', { size: GRANULE }), 'success'],
  ['half a granule', (cu) => cu.call('cuMemCreate', { size: GRANULE / 2 }), INVALID],
  [
    'half a granule on an integrated device',
    (cu) => cu.call('cuMemCreate', { size: GRANULE / 2 }),
    'none',
    { INTEGRATED: 1 },
  ],
  ["a memset of the program's heap", setBytesAt(() => 0x5600_0000_0000), INVALID],
  ['the same where the device can reach it', setBytesAt(() => 0x5600_0000_0000), 'none', { PAGEABLE_MEMORY_ACCESS: 1 }],
  ["a memset of what may be the driver's own memory", setBytesAt((dptr) => dptr + 2 ** 30), 'none'],
  ["setting a memset node's parameters", setMemsetParams('cuGraphAddMemsetNode'), 'success'],
  ['setting them on another type of node', setMemsetParams('cuGraphAddEmptyNode'), 'undefined'],
  ["recording a context's own event", recordInContext(false), 'success'],
  ["recording another context's event", recordInContext(true), 'CUDA_ERROR_INVALID_HANDLE'],
];

for (const [title, program, expected, attributes] of rows) {
  test(`${title}: ${expected}`, (t) => t.is(predict(program, attributes), expected));
}
