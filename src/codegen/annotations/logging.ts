import type { Logging } from '../../api/rows.js';

/**
 * The first pattern that matches a function's name holds; a function that matches none is logged. A counted function
 * that takes a handle becomes `guarded`.
 */
export const loggingRules: readonly (readonly [RegExp, Logging])[] = [
  [/^cu(da)?(Stream|Event)Query$/, 'poll'],

  // These hand out a handle or an address, or say something about the run that a reader wants to see.
  [
    /(Module|Library|Kernel)Get(Function|Global|Managed|UnifiedFunction|Kernel|Module|Library|TexRef|SurfRef)$/,
    'logged',
  ],
  [/Get(Default)?MemPool$|HostGetDevicePointer|GetMapped|GetPlane$|Get(MipmappedArray)?Level$|IpcGet/, 'logged'],
  [/GraphGetNodes|ChildGraphNodeGetGraph|FuncGetModule|GetHandleForAddressRange|GetExportTable|MemGetInfo/, 'logged'],
  [/^cudaGet(Kernel|FuncBySymbol|SymbolAddress)$|GraphNodeGet(Params|ContainingGraph)$/, 'logged'],

  // What a new driver or another device may answer differently.
  [
    /DeviceGet(Attribute|Count|P2PAttribute|StreamPriorityRange|Texture1DLinearMaxWidth|ExecAffinitySupport)?$/,
    'distinct',
  ],
  [
    /GetDevice(Count|Properties)$|Device(TotalMem|ComputeCapability|CanAccessPeer)$|(Driver|Runtime)GetVersion$/,
    'distinct',
  ],
  [/Get(Limit|CacheConfig|SharedMemConfig|LoadingMode|StreamPriorityRange)$|Granularity$|CtxGetFlags$/, 'distinct'],

  [/Get|Occupancy|PeekAtLastError|IsCapturing|IsLoaded|ChooseDevice|CreateChannelDesc|LogsCurrent/, 'counted'],
];
