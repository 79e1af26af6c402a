/** What C types and parameter names mean. The first pattern that matches holds. */

/** By C type. */
export const handleTypes: readonly (readonly [RegExp, string])[] = [
  [/^CUcontext$/, 'context'],
  [/^CUgreenCtx$/, 'greenContext'],
  [/^(CUstream|cudaStream_t)$/, 'stream'],
  [/^(CUevent|cudaEvent_t)$/, 'event'],
  [/^CUmodule$/, 'module'],
  [/^(CUlibrary|cudaLibrary_t)$/, 'library'],
  [/^(CUfunction|CUkernel|cudaFunction_t|cudaKernel_t)$/, 'function'],
  [/^(CUarray|cudaArray(_const)?_t)$/, 'array'],
  [/^(CUmipmappedArray|cudaMipmappedArray(_const)?_t)$/, 'mipmappedArray'],
  [/^(CUmemoryPool|cudaMemPool_t)$/, 'pool'],
  [/^CUmemGenericAllocationHandle$/, 'physical'],
  [/^(CUgraph|cudaGraph_t)$/, 'graph'],
  [/^(CUgraphNode|cudaGraphNode_t)$/, 'graphNode'],
  [/^(CUgraphExec|cudaGraphExec_t)$/, 'graphExec'],
  [/^CU(linkState|texref|surfref|texObject|surfObject|devResourceDesc)$/, 'handle'],
  [/^cuda(TextureObject|SurfaceObject|ExecutionContext|DevResourceDesc)_t$/, 'handle'],
  [
    /^(CU|cuda)(external(Memory|Semaphore)|userObject|graphicsResource|graphConditionalHandle|\w+CallbackHandle)(_t)?$/i,
    'handle',
  ],
];

/** Bytes that mean something only as a whole, and that the side which opens them must be matched by. */
export const hashedTypes = /^(CU|cuda|struct cuda)(ipc(Mem|Event)Handle(_t)?|memPoolPtrExportData)$/i;

/** Non-constant pointers that are not single outputs of a successful call: lists, cursors and failure reports. */
export const listNames =
  /^(p?(dependencies|dependentNodes|rootNodes)|nodes|from|to|functions|kernels|resources|dsts|srcs|dptrs|\w*sizes|\w+Idxs|\w*options|attrs|attributes|capabilities|pCudaDevices|device_arr|pBorderColor|deviceNodeMask|conn|iterator|prefetchLocs|failIdx|errorIndex|p?hErrorNode(_out)?)$/i;

/** Of `void *` and `void **`, those that are addresses of memory rather than of something private. */
export const addressNames =
  /^(p|pp|ptr|dptr|dptr_out|devPtr|pHost|pDevice|dst|src|dstHost|srcHost|addr|globalAddress)$/;
export const kernelStubNames = /^(func|entryFuncAddr|symbolPtr)$/;

export const deviceNames = /^(device|(src|dst|peer)Device)$/;
export const flagNames = /flags$/i;
export const byteCountNames = /byte|size|pitch|offset|^(free|total|length|alignment|granularity|width)$/i;
/** These look like counts of bytes, and count something else. */
export const otherCountNames = /Elements$|^hOffset|^(blockSize|minGridSize|clusterSize)/;
/** In these functions `count` is in bytes. */
export const byteCountFunctions = /Mem(cpy|set|Prefetch|Advise|Range)(?!\w*Batch)/;
/** In these `width` is in elements. */
export const elementWidthFunctions = /MallocArray|MemsetD2D(16|32)/;
/** Numbers that differ between equal runs. */
export const uniqueNames = /^(ctxId|streamId|greenCtxId|graphI[dD]|toolsNodeId|id_out|pid|tid|iterator_out)$/;

/** Declarations that the patterns above would get wrong, by `function.parameter`. */
export const declarationOverrides: Readonly<Record<string, string>> = {
  'cuThreadExchangeStreamCaptureMode.mode': 'inout mode: enum:CUstreamCaptureMode',
  'cudaThreadExchangeStreamCaptureMode.mode': 'inout mode: enum:cudaStreamCaptureMode',
  'cuGetExportTable.pExportTableId': 'in pExportTableId: uuid/128',
  'cudaGetExportTable.pExportTableId': 'in pExportTableId: uuid/128',
  'cuPointerSetAttribute.value': 'in value: uint',
  'cuMemRetainAllocationHandle.addr': 'addr: pointer',
  // Reports keep the names that these had before CUDA 13.1.
  'cuDevSmResourceSplitByCount.remainder': 'remaining: opaque',
  'cuDevSmResourceSplitByCount.flags': 'useFlags: flags',
  'cuParamSetv.ptr': 'ptr: opaque',
  'cudaGraphMemFreeNodeGetParams.dptr_out': 'out dptr_out: pointer',
};
