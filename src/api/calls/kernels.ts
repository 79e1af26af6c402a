// Written by src/codegen/update-table.ts; see docs/call-table.md.

export const driver: string = `
cuFuncGetAttribute(out pi: int, attrib: enum:CUfunction_attribute, hfunc: function) since 2020; guarded
cuFuncGetModule(out hmod: module, hfunc: function) since 11000
cuFuncGetName(name: opaque, hfunc: function) since 12030; guarded
cuFuncGetParamInfo(func: function, paramIndex: uint/64, out paramOffset: size, out paramSize: size) since 12040; guarded
cuFuncIsLoaded(out state: enum:CUfunctionLoadingState, function: function) since 12040; guarded
cuFuncLoad(function: function) since 12040
cuFuncSetAttribute(hfunc: function, attrib: enum:CUfunction_attribute, value: int) since 9000
cuFuncSetBlockShape(hfunc: function, x: int, y: int, z: int) since 2000
cuFuncSetCacheConfig(hfunc: function, config: enum:CUfunc_cache) since 3000
cuFuncSetSharedMemConfig(hfunc: function, config: enum:CUsharedconfig) since 4020
cuFuncSetSharedSize(hfunc: function, bytes: size/32) since 2000
cuKernelGetAttribute(out pi: int, attrib: enum:CUfunction_attribute, kernel: function, dev: device) since 12000; guarded
cuKernelGetFunction(out pFunc: function, kernel: function) since 12000; after name_function_of_kernel(pFunc, kernel)
cuKernelGetLibrary(out pLib: library, kernel: function) since 12050
cuKernelGetName(name: opaque, hfunc: function) since 12030; guarded
cuKernelGetParamInfo(kernel: function, paramIndex: uint/64, out paramOffset: size, out paramSize: size) since 12040; guarded
cuKernelSetAttribute(attrib: enum:CUfunction_attribute, val: int, kernel: function, dev: device) since 12000
cuKernelSetCacheConfig(kernel: function, config: enum:CUfunc_cache, dev: device) since 12000
cuLaunch(f: function) since 2000
cuLaunchCooperativeKernel(f: function, gridDimX: uint, gridDimY: uint, gridDimZ: uint, blockDimX: uint, blockDimY: uint, blockDimZ: uint, sharedMemBytes: size/32, hStream: stream, kernelParams: opaque) since 9000; ptsz 9000; items offset: uint, pointer: pointer; before capture_kernel(f, 0, kernelParams, 0); after learn_kernel(f, 0, kernelParams, 0)
cuLaunchCooperativeKernelMultiDevice(launchParamsList: opaque, numDevices: uint, flags: flags) since 9000
cuLaunchGrid(f: function, grid_width: int, grid_height: int) since 2000
cuLaunchGridAsync(f: function, grid_width: int, grid_height: int, hStream: stream) since 2000
cuLaunchHostFunc(hStream: stream, fn: opaque, userData: opaque) since 10000; ptsz 10000; before watch_callback(&fn)
cuLaunchKernel(f: function, gridDimX: uint, gridDimY: uint, gridDimZ: uint, blockDimX: uint, blockDimY: uint, blockDimZ: uint, sharedMemBytes: size/32, hStream: stream, kernelParams: opaque, extra: opaque) since 4000; ptsz 7000; items offset: uint, pointer: pointer; before capture_kernel(f, 0, kernelParams, extra); after learn_kernel(f, 0, kernelParams, extra)
cuLaunchKernelEx(config: *CUlaunchConfig, f: function, kernelParams: opaque, extra: opaque) since 11060; ptsz 11060; items offset: uint, pointer: pointer; before capture_kernel(f, 0, kernelParams, extra); after learn_kernel(f, 0, kernelParams, extra)
cuLibraryEnumerateKernels(kernels: opaque, numKernels: uint, lib: library) since 12040
cuLibraryGetGlobal(out dptr: pointer, out bytes: size, library: library, name: text) since 12000; after note_memory(dptr, bytes)
cuLibraryGetKernel(out pKernel: function, library: library, name: text) since 12000; after name_kernel(pKernel, &name)
cuLibraryGetKernelCount(out count: uint, lib: library) since 12040; guarded
cuLibraryGetManaged(out dptr: pointer, out bytes: size, library: library, name: text) since 12000; after note_memory(dptr, bytes)
cuLibraryGetModule(out pMod: module, library: library) since 12000
cuLibraryGetUnifiedFunction(fptr: opaque, library: library, symbol: text) since 12000
cuLibraryLoadData(out library: library created, code: opaque, jitOptions: opaque, jitOptionsValues: opaque, numJitOptions: uint, libraryOptions: opaque, libraryOptionValues: opaque, numLibraryOptions: uint) since 12000
cuLibraryLoadFromFile(out library: library created, fileName: text, jitOptions: opaque, jitOptionsValues: opaque, numJitOptions: uint, libraryOptions: opaque, libraryOptionValues: opaque, numLibraryOptions: uint) since 12000
cuLibraryUnload(library: library destroyed) since 12000; before doubt_handles(); after doubt_handles()
cuLinkAddData(state: handle, type: enum:CUjitInputType, data: opaque, size: size, name: text, numOptions: uint, options: opaque, optionValues: opaque) since 5050
cuLinkAddData_v2(state: handle, type: enum:CUjitInputType, data: opaque, size: size, name: text, numOptions: uint, options: opaque, optionValues: opaque) since 6050
cuLinkAddFile(state: handle, type: enum:CUjitInputType, path: text, numOptions: uint, options: opaque, optionValues: opaque) since 5050
cuLinkAddFile_v2(state: handle, type: enum:CUjitInputType, path: text, numOptions: uint, options: opaque, optionValues: opaque) since 6050
cuLinkComplete(state: handle, cubinOut: opaque, out sizeOut: size) since 5050
cuLinkCreate(numOptions: uint, options: opaque, optionValues: opaque, out stateOut: handle created) since 5050
cuLinkCreate_v2(numOptions: uint, options: opaque, optionValues: opaque, out stateOut: handle created) since 6050
cuLinkDestroy(state: handle destroyed) since 5050
cuModuleEnumerateFunctions(functions: opaque, numFunctions: uint, mod: module) since 12040
cuModuleGetFunction(out hfunc: function, hmod: module, name: text) since 2000; after name_function(hfunc, &name)
cuModuleGetFunctionCount(out count: uint, mod: module) since 12040; guarded
cuModuleGetGlobal(out dptr: pointer/32, out bytes: size/32, hmod: module, name: text) since 2000
cuModuleGetGlobal_v2(out dptr: pointer, out bytes: size, hmod: module, name: text) since 3020; after note_memory(dptr, bytes)
cuModuleGetLoadingMode(out mode: enum:CUmoduleLoadingMode) since 11070; distinct
cuModuleLoad(out module: module created, fname: text) since 2000
cuModuleLoadData(out module: module created, image: opaque) since 2000
cuModuleLoadDataEx(out module: module created, image: opaque, numOptions: uint, options: opaque, optionValues: opaque) since 2010
cuModuleLoadFatBinary(out module: module created, fatCubin: opaque) since 2000
cuModuleUnload(hmod: module destroyed) since 2000; before doubt_handles(); after doubt_handles()
cuOccupancyAvailableDynamicSMemPerBlock(out dynamicSmemSize: size, func: function, numBlocks: int, blockSize: int) since 10020; guarded
cuOccupancyMaxActiveBlocksPerMultiprocessor(out numBlocks: int, func: function, blockSize: int, dynamicSMemSize: size) since 6050; guarded
cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(out numBlocks: int, func: function, blockSize: int, dynamicSMemSize: size, flags: flags) since 7000; guarded
cuOccupancyMaxActiveClusters(out numClusters: int, func: function, config: *CUlaunchConfig) since 11070; guarded
cuOccupancyMaxPotentialBlockSize(out minGridSize: int, out blockSize: int, func: function, blockSizeToDynamicSMemSize: opaque, dynamicSMemSize: size, blockSizeLimit: int) since 6050; guarded
cuOccupancyMaxPotentialBlockSizeWithFlags(out minGridSize: int, out blockSize: int, func: function, blockSizeToDynamicSMemSize: opaque, dynamicSMemSize: size, blockSizeLimit: int, flags: flags) since 7000; guarded
cuOccupancyMaxPotentialClusterSize(out clusterSize: int, func: function, config: *CUlaunchConfig) since 11070; guarded
cuParamSetSize(hfunc: function, numbytes: size/32) since 2000
cuParamSetf(hfunc: function, offset: int, value: float) since 2000
cuParamSeti(hfunc: function, offset: int, value: uint) since 2000
cuParamSetv(hfunc: function, offset: int, ptr: opaque, numbytes: size/32) since 2000
`;

export const runtime: string = `
__cudaLaunchKernel(func: function, gridDim: dim3, blockDim: dim3, args: opaque, sharedMem: uint/64, stream: stream) runtime 12 13; ptsz
cudaFuncGetAttributes(attr: opaque, func: function) runtime 12 13; guarded
cudaFuncGetName(name: opaque, func: function) runtime 12 13; guarded
cudaFuncGetParamInfo(func: function, paramIndex: uint/64, out paramOffset: size, out paramSize: size) runtime 12 13; guarded
cudaFuncSetAttribute(func: function, attr: enum:cudaFuncAttribute, value: int) runtime 12 13
cudaFuncSetCacheConfig(func: function, cacheConfig: enum:cudaFuncCache) runtime 12 13
cudaFuncSetSharedMemConfig(func: function, config: enum:cudaSharedMemConfig) runtime 12 13
cudaGetFuncBySymbol(out functionPtr: function, symbolPtr: function) runtime 12 13
cudaGetKernel(out kernelPtr: function, entryFuncAddr: function) runtime 12 13
cudaKernelSetAttributeForDevice(kernel: function, attr: enum:cudaFuncAttribute, value: int, device: device) runtime 12 13
cudaLaunchCooperativeKernel(func: function, gridDim: dim3, blockDim: dim3, args: opaque, sharedMem: uint/64, stream: stream) runtime 12 13; ptsz
cudaLaunchCooperativeKernelMultiDevice(launchParamsList: opaque, numDevices: uint, flags: flags) runtime 12
cudaLaunchHostFunc(stream: stream, fn: opaque, userData: opaque) runtime 12 13; ptsz
cudaLaunchKernel(func: function, gridDim: dim3, blockDim: dim3, args: opaque, sharedMem: uint/64, stream: stream) runtime 12 13; ptsz
cudaLaunchKernelExC(config: *cudaLaunchConfig_t, func: function, args: opaque) runtime 12 13; ptsz
cudaLibraryEnumerateKernels(kernels: opaque, numKernels: uint, lib: library) runtime 12 13
cudaLibraryGetGlobal(out dptr: pointer, out bytes: size, library: library, name: text) runtime 12 13
cudaLibraryGetKernel(out pKernel: function, library: library, name: text) runtime 12 13
cudaLibraryGetKernelCount(out count: uint, lib: library) runtime 12 13; guarded
cudaLibraryGetManaged(out dptr: pointer, out bytes: size, library: library, name: text) runtime 12 13
cudaLibraryGetUnifiedFunction(fptr: opaque, library: library, symbol: text) runtime 12 13
cudaLibraryLoadData(out library: library created, code: opaque, jitOptions: opaque, jitOptionsValues: opaque, numJitOptions: uint, libraryOptions: opaque, libraryOptionValues: opaque, numLibraryOptions: uint) runtime 12 13
cudaLibraryLoadFromFile(out library: library created, fileName: text, jitOptions: opaque, jitOptionsValues: opaque, numJitOptions: uint, libraryOptions: opaque, libraryOptionValues: opaque, numLibraryOptions: uint) runtime 12 13
cudaLibraryUnload(library: library destroyed) runtime 12 13
cudaOccupancyAvailableDynamicSMemPerBlock(out dynamicSmemSize: size, func: function, numBlocks: int, blockSize: int) runtime 12 13; guarded
cudaOccupancyMaxActiveBlocksPerMultiprocessor(out numBlocks: int, func: function, blockSize: int, dynamicSMemSize: size) runtime 12 13; guarded
cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(out numBlocks: int, func: function, blockSize: int, dynamicSMemSize: size, flags: flags) runtime 12 13; guarded
cudaOccupancyMaxActiveClusters(out numClusters: int, func: function, launchConfig: *cudaLaunchConfig_t) runtime 12 13; guarded
cudaOccupancyMaxPotentialClusterSize(out clusterSize: int, func: function, launchConfig: *cudaLaunchConfig_t) runtime 12 13; guarded
`;
