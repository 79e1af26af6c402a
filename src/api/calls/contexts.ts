// Written by src/codegen/update-table.ts; see docs/call-table.md.

export const driver: string = `
cuCheckpointProcessCheckpoint(pid: opaque/32, args: opaque) since 12080
cuCheckpointProcessGetRestoreThreadId(pid: opaque/32, out tid: opaque/32) since 12080; counted; is query probe
cuCheckpointProcessGetState(pid: opaque/32, out state: enum:CUprocessState) since 12080; counted; is query probe
cuCheckpointProcessLock(pid: opaque/32, args: opaque) since 12080
cuCheckpointProcessRestore(pid: opaque/32, args: opaque) since 12080
cuCheckpointProcessUnlock(pid: opaque/32, args: opaque) since 12080
cuCoredumpDeregisterCompleteCallback(callback: handle destroyed) since 13020
cuCoredumpDeregisterStartCallback(callback: handle destroyed) since 13020
cuCoredumpGetAttribute(attrib: enum:CUcoredumpSettings, value: opaque, out size: size) since 12010; counted; is query probe
cuCoredumpGetAttributeGlobal(attrib: enum:CUcoredumpSettings, value: opaque, out size: size) since 12010; counted; is query probe
cuCoredumpRegisterCompleteCallback(callback: opaque, userData: opaque, out callbackOut: handle created) since 13020
cuCoredumpRegisterStartCallback(callback: opaque, userData: opaque, out callbackOut: handle created) since 13020
cuCoredumpSetAttribute(attrib: enum:CUcoredumpSettings, value: opaque, out size: size) since 12010
cuCoredumpSetAttributeGlobal(attrib: enum:CUcoredumpSettings, value: opaque, out size: size) since 12010
cuCtxAttach(out pctx: context, flags: flags) since 2000
cuCtxCreate(out pctx: context created, flags: flags, dev: device) since 2000; after set_context(pctx) handle_created(pctx); is slow makesContext keeps=push
cuCtxCreate_v2(out pctx: context created, flags: flags, dev: device) since 3020; after set_context(pctx) handle_created(pctx); is slow makesContext keeps=push
cuCtxCreate_v3(out pctx: context created, paramsArray: opaque, numParams: int, flags: flags, dev: device) since 11040; after set_context(pctx) handle_created(pctx); is slow makesContext keeps=push
cuCtxCreate_v4(out pctx: context created, ctxCreateParams: opaque, flags: flags, dev: device) since 12050; after set_context(pctx) handle_created(pctx); is slow makesContext keeps=push
cuCtxDestroy(ctx: context destroyed) since 2000; before doubt_handles() handle_destroyed(ctx); after forget_context() doubt_handles() forget_page(ctx); is slow keeps=pop
cuCtxDestroy_v2(ctx: context destroyed) since 4000; before doubt_handles() handle_destroyed(ctx); after forget_context() doubt_handles() forget_page(ctx); is slow keeps=pop
cuCtxDetach(ctx: context destroyed) since 2000; before doubt_handles(); after forget_context() doubt_handles(); is slow keeps=pop
cuCtxDisablePeerAccess(peerContext: context) since 4000; is keeps=setting
cuCtxEnablePeerAccess(peerContext: context, Flags: flags) since 4000; is keeps=setting
cuCtxFromGreenCtx(out pContext: context, hCtx: greenContext) since 12040; after handle_created(pContext); is keeps=lookup
cuCtxGetApiVersion(ctx: context, out version: uint) since 3020; guarded; is query probe probesContext
cuCtxGetCacheConfig(out pconfig: enum:CUfunc_cache) since 3020; distinct; is query probe
cuCtxGetCurrent(out pctx: context) since 4000; counted; after observe_context(pctx); is query probe probesDriver
cuCtxGetDevResource(hCtx: context, resource: opaque, type: enum:CUdevResourceType) since 12040; guarded; is query probe
cuCtxGetDevice(out device: device) since 2000; counted; is query probe probesContext
cuCtxGetDevice_v2(out device: device, ctx: context) since 13000; guarded; is query probe probesContext
cuCtxGetExecAffinity(pExecAffinity: opaque, type: enum:CUexecAffinityType) since 11040; counted; is query probe
cuCtxGetFlags(out flags: flags) since 7000; distinct; is query probe probesContext
cuCtxGetId(ctx: context, out ctxId: opaque) since 12000; guarded; is query probe probesContext
cuCtxGetLimit(out pvalue: uint/64, limit: enum:CUlimit) since 3010; distinct; is query probe
cuCtxGetSharedMemConfig(out pConfig: enum:CUsharedconfig) since 4020; distinct; is query probe
cuCtxGetStreamPriorityRange(out leastPriority: int, out greatestPriority: int) since 5050; distinct; is query probe
cuCtxPopCurrent(out pctx: context) since 2000; after forget_context(); is setsThreadState teardown keeps=pop
cuCtxPopCurrent_v2(out pctx: context) since 4000; after forget_context(); is setsThreadState teardown keeps=pop
cuCtxPushCurrent(ctx: context) since 2000; after set_context(ctx); is setsThreadState teardown keeps=push
cuCtxPushCurrent_v2(ctx: context) since 4000; after set_context(ctx); is setsThreadState teardown keeps=push
cuCtxResetPersistingL2Cache() since 11000
cuCtxSetCacheConfig(config: enum:CUfunc_cache) since 3020; is waits=other
cuCtxSetCurrent(ctx: context) since 4000; after set_context(ctx); is setsThreadState keeps=switch
cuCtxSetFlags(flags: flags) since 12010
cuCtxSetLimit(limit: enum:CUlimit, value: uint/64) since 3010; is waits=other
cuCtxSetSharedMemConfig(config: enum:CUsharedconfig) since 4020
cuCtxSynchronize() since 2000; is category=wait immediate waits=synchronise
cuCtxSynchronize_v2(ctx: context) since 13000; is category=wait immediate waits=synchronise
cuDevResourceGenerateDesc(out phDesc: handle created, resources: opaque, nbResources: uint) since 12040
cuDevSmResourceSplit(result: opaque, nbGroups: uint, input: opaque, remainder: opaque, flags: flags, groupParams: opaque) since 13010
cuDevSmResourceSplitByCount(result: opaque, out nbGroups: uint, input: opaque, remaining: opaque, useFlags: flags, minCount: uint) since 12040
cuDeviceCanAccessPeer(out canAccessPeer: int, dev: device, peerDev: device) since 4000; distinct; is query probe
cuDeviceComputeCapability(out major: int, out minor: int, dev: device) since 2000; distinct; is query probe
cuDeviceGet(out device: device, ordinal: int) since 2000; distinct; is query probe
cuDeviceGetAttribute(out pi: int, attrib: enum:CUdevice_attribute, dev: device) since 2000; distinct; is query probe
cuDeviceGetByPCIBusId(out dev: device, pciBusId: text) since 4010; counted; is query probe
cuDeviceGetCount(out count: int) since 2000; distinct; is query probe
cuDeviceGetDevResource(device: device, resource: opaque, type: enum:CUdevResourceType) since 12040; counted; is query probe
cuDeviceGetExecAffinitySupport(out pi: int, type: enum:CUexecAffinityType, dev: device) since 11040; distinct; is query probe
cuDeviceGetHostAtomicCapabilities(capabilities: opaque, operations: opaque, count: uint, dev: device) since 13000; counted; is query probe
cuDeviceGetLuid(luid: opaque, deviceNodeMask: opaque, dev: device) since 10000; counted; is query probe
cuDeviceGetName(name: opaque, len: int, dev: device) since 2000; counted; is query probe
cuDeviceGetNvSciSyncAttributes(nvSciSyncAttrList: opaque, dev: device, flags: flags) since 10020; counted; is query probe
cuDeviceGetP2PAtomicCapabilities(capabilities: opaque, operations: opaque, count: uint, srcDevice: device, dstDevice: device) since 13000; counted; is query probe
cuDeviceGetP2PAttribute(out value: int, attrib: enum:CUdevice_P2PAttribute, srcDevice: device, dstDevice: device) since 8000; distinct; is query probe
cuDeviceGetPCIBusId(pciBusId: opaque, len: int, dev: device) since 4010; counted; is query probe
cuDeviceGetProperties(prop: opaque, dev: device) since 2000; counted; is query probe
cuDeviceGetUuid(uuid: opaque, dev: device) since 9020; counted; is query probe
cuDeviceGetUuid_v2(uuid: opaque, dev: device) since 11040; counted; is query probe
cuDevicePrimaryCtxGetState(dev: device, out flags: flags volatile, out active: int volatile) since 7000; counted; is query probe probesDriver slow
cuDevicePrimaryCtxRelease(dev: device) since 7000; after doubt_handles_if_inactive(dev); is teardown slow keeps=release
cuDevicePrimaryCtxRelease_v2(dev: device) since 11000; after doubt_handles_if_inactive(dev); is teardown slow keeps=release
cuDevicePrimaryCtxReset(dev: device) since 7000; before doubt_handles(); after doubt_handles(); is slow keeps=reset
cuDevicePrimaryCtxReset_v2(dev: device) since 11000; before doubt_handles(); after doubt_handles(); is slow keeps=reset
cuDevicePrimaryCtxRetain(out pctx: context, dev: device) since 7000; after handle_created(pctx); is slow makesContext keeps=retain
cuDevicePrimaryCtxSetFlags(dev: device, flags: flags) since 7000; is slow
cuDevicePrimaryCtxSetFlags_v2(dev: device, flags: flags) since 11000; is slow
cuDeviceRegisterAsyncNotification(device: device, callbackFunc: opaque, userData: opaque, out callback: handle created) since 12040
cuDeviceUnregisterAsyncNotification(device: device, callback: handle destroyed) since 12040
cuDriverGetVersion(out driverVersion: int) since 2020; distinct; is query probe
cuFlushGPUDirectRDMAWrites(target: enum:CUflushGPUDirectRDMAWritesTarget, scope: enum:CUflushGPUDirectRDMAWritesScope) since 11030
cuGetErrorName(error: enum:CUresult, pStr: opaque) since 6000; counted; is query probe
cuGetErrorString(error: enum:CUresult, pStr: opaque) since 6000; counted; is query probe
cuGetExportTable(ppExportTable: opaque, in pExportTableId: uuid/128) since 3000; before notice_dumper(); is query probe
cuGetProcAddress(symbol: text, pfn: opaque, cudaVersion: int, flags: flags/64) since 11030; counted; is query probe
cuGetProcAddress_v2(symbol: text, pfn: opaque, cudaVersion: int, flags: flags/64, out symbolStatus: enum:CUdriverProcAddressQueryResult) since 12000; counted; is query probe
cuGreenCtxCreate(out phCtx: greenContext created, desc: handle, dev: device, flags: flags) since 12040; is slow keeps=retain
cuGreenCtxDestroy(hCtx: greenContext destroyed) since 12040; before doubt_handles(); after forget_context() doubt_handles(); is slow keeps=release
cuGreenCtxGetDevResource(hCtx: greenContext, resource: opaque, type: enum:CUdevResourceType) since 12040; guarded; is query probe slow
cuGreenCtxGetId(greenCtx: greenContext, out greenCtxId: opaque) since 12090; guarded; is query probe slow
cuInit(Flags: flags) since 2000; before begin_init(); after describe_devices(); is slow keeps=first
cuLogsCurrent(out iterator_out: opaque/32, flags: flags) since 12090; counted
cuLogsDumpToFile(iterator: opaque, pathToFile: text, flags: flags) since 12090
cuLogsRegisterCallback(callbackFunc: opaque, userData: opaque, out callback_out: handle created) since 12090
cuLogsUnregisterCallback(callback: handle destroyed) since 12090
cuProfilerInitialize(configFile: text, outputFile: text, outputMode: enum:CUoutput_mode) since 4000
cuProfilerStart() since 4000
cuProfilerStop() since 4000
`;

export const runtime: string = `
cudaChooseDevice(out device: device, prop: opaque) runtime 12 13; counted; is query probe
cudaCtxResetPersistingL2Cache() runtime 12 13
cudaDevResourceGenerateDesc(out phDesc: handle created, resources: opaque, nbResources: uint) runtime 13
cudaDevSmResourceSplit(result: opaque, nbGroups: uint, input: opaque, remainder: opaque, flags: flags, groupParams: opaque) runtime 13
cudaDevSmResourceSplitByCount(result: opaque, out nbGroups: uint, input: opaque, remaining: opaque, flags: flags, minCount: uint) runtime 13
cudaDeviceCanAccessPeer(out canAccessPeer: int, device: device, peerDevice: device) runtime 12 13; distinct; is query probe
cudaDeviceDisablePeerAccess(peerDevice: device) runtime 12 13
cudaDeviceEnablePeerAccess(peerDevice: device, flags: flags) runtime 12 13
cudaDeviceFlushGPUDirectRDMAWrites(target: enum:cudaFlushGPUDirectRDMAWritesTarget, scope: enum:cudaFlushGPUDirectRDMAWritesScope) runtime 12 13
cudaDeviceGetAttribute(out value: int, attr: enum:cudaDeviceAttr, device: device) runtime 12 13; distinct; is query probe
cudaDeviceGetByPCIBusId(out device: device, pciBusId: text) runtime 12 13; counted; is query probe
cudaDeviceGetCacheConfig(out pCacheConfig: enum:cudaFuncCache) runtime 12 13; distinct; is query probe
cudaDeviceGetDevResource(device: device, resource: opaque, type: enum:cudaDevResourceType) runtime 13; counted; is query probe
cudaDeviceGetExecutionCtx(out ctx: handle, device: device) runtime 13; counted; is query probe
cudaDeviceGetHostAtomicCapabilities(capabilities: opaque, operations: opaque, count: uint, device: device) runtime 13; counted; is query probe
cudaDeviceGetLimit(out pValue: uint/64, limit: enum:cudaLimit) runtime 12 13; distinct; is query probe
cudaDeviceGetNvSciSyncAttributes(nvSciSyncAttrList: opaque, device: device, flags: flags) runtime 12 13; counted; is query probe
cudaDeviceGetP2PAtomicCapabilities(capabilities: opaque, operations: opaque, count: uint, srcDevice: device, dstDevice: device) runtime 13; counted; is query probe
cudaDeviceGetP2PAttribute(out value: int, attr: enum:cudaDeviceP2PAttr, srcDevice: device, dstDevice: device) runtime 12 13; distinct; is query probe
cudaDeviceGetPCIBusId(pciBusId: opaque, len: int, device: device) runtime 12 13; counted; is query probe
cudaDeviceGetSharedMemConfig(out pConfig: enum:cudaSharedMemConfig) runtime 12 13; distinct; is query probe
cudaDeviceGetStreamPriorityRange(out leastPriority: int, out greatestPriority: int) runtime 12 13; distinct; is query probe
cudaDeviceRegisterAsyncNotification(device: device, callbackFunc: opaque, userData: opaque, out callback: handle created) runtime 12 13
cudaDeviceReset() runtime 12 13
cudaDeviceSetCacheConfig(cacheConfig: enum:cudaFuncCache) runtime 12 13
cudaDeviceSetLimit(limit: enum:cudaLimit, value: uint/64) runtime 12 13
cudaDeviceSetSharedMemConfig(config: enum:cudaSharedMemConfig) runtime 12 13
cudaDeviceSynchronize() runtime 12 13; is category=wait immediate
cudaDeviceUnregisterAsyncNotification(device: device, callback: handle destroyed) runtime 12 13
cudaDriverGetVersion(out driverVersion: int) runtime 12 13; distinct; is query probe
cudaExecutionCtxDestroy(ctx: handle destroyed) runtime 13
cudaExecutionCtxGetDevResource(ctx: handle, resource: opaque, type: enum:cudaDevResourceType) runtime 13; guarded; is query probe
cudaExecutionCtxGetDevice(out device: device, ctx: handle) runtime 13; guarded; is query probe
cudaExecutionCtxGetId(ctx: handle, out ctxId: opaque) runtime 13; guarded; is query probe
cudaExecutionCtxSynchronize(ctx: handle) runtime 13; is category=wait immediate
cudaGetDevice(out device: device) runtime 12 13; counted; is query probe
cudaGetDeviceCount(out count: int) runtime 12 13; distinct; is query probe
cudaGetDeviceFlags(out flags: flags) runtime 12 13; counted; is query probe
cudaGetDeviceProperties(prop: opaque, device: device) runtime 13; distinct; is query probe
cudaGetDeviceProperties_v2(prop: opaque, device: device) runtime 12; distinct; is query probe
cudaGetDriverEntryPoint(symbol: text, funcPtr: opaque, flags: flags/64, out driverStatus: enum:cudaDriverEntryPointQueryResult) runtime 12 13; ptsz; counted; is query probe
cudaGetDriverEntryPointByVersion(symbol: text, funcPtr: opaque, cudaVersion: uint, flags: flags/64, out driverStatus: enum:cudaDriverEntryPointQueryResult) runtime 12 13; ptsz; counted; is query probe
cudaGetErrorName(error: enum:cudaError_t) runtime 12 13; returns 8; counted; is query probe
cudaGetErrorString(error: enum:cudaError_t) runtime 12 13; returns 8; counted; is query probe
cudaGetExportTable(ppExportTable: opaque, in pExportTableId: uuid/128) runtime 12 13; is query probe
cudaGetLastError() runtime 12 13; counted; is query probe lastError
cudaGreenCtxCreate(out phCtx: handle created, desc: handle, device: device, flags: flags) runtime 13
cudaInitDevice(device: device, deviceFlags: flags, flags: flags) runtime 12 13
cudaLogsCurrent(out iterator_out: opaque/32, flags: flags) runtime 13; counted
cudaLogsDumpToFile(iterator: opaque, pathToFile: text, flags: flags) runtime 13
cudaLogsRegisterCallback(callbackFunc: opaque, userData: opaque, out callback_out: handle created) runtime 13
cudaLogsUnregisterCallback(callback: handle destroyed) runtime 13
cudaPeekAtLastError() runtime 12 13; counted; is query probe lastError
cudaProfilerStart() runtime 12 13
cudaProfilerStop() runtime 12 13
cudaRuntimeGetVersion(out runtimeVersion: int) runtime 12 13; distinct; is query probe
cudaSetDevice(device: device) runtime 12 13; is setsThreadState
cudaSetDeviceFlags(flags: flags) runtime 12 13
cudaSetDoubleForDevice(out d: float/64) runtime 12
cudaSetDoubleForHost(out d: float/64) runtime 12
cudaSetValidDevices(device_arr: opaque, len: int) runtime 12 13
cudaThreadExit() runtime 12
cudaThreadGetCacheConfig(out pCacheConfig: enum:cudaFuncCache) runtime 12; distinct; is query probe
cudaThreadGetLimit(out pValue: uint/64, limit: enum:cudaLimit) runtime 12; distinct; is query probe
cudaThreadSetCacheConfig(cacheConfig: enum:cudaFuncCache) runtime 12
cudaThreadSetLimit(limit: enum:cudaLimit, value: uint/64) runtime 12
cudaThreadSynchronize() runtime 12; is category=wait immediate
`;
