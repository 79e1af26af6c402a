// Written by src/codegen/update-table.ts; see docs/call-table.md.

export const driver: string = `
cuDestroyExternalMemory(extMem: handle destroyed) since 10000
cuDestroyExternalSemaphore(extSem: handle destroyed) since 10000
cuEGLStreamConsumerAcquireFrame(conn: opaque, out pCudaResource: handle, out pStream: stream, timeout: uint) since 7000
cuEGLStreamConsumerConnect(conn: opaque, stream: opaque) since 7000
cuEGLStreamConsumerConnectWithFlags(conn: opaque, stream: opaque, flags: flags) since 8000
cuEGLStreamConsumerDisconnect(conn: opaque) since 7000
cuEGLStreamConsumerReleaseFrame(conn: opaque, pCudaResource: handle, out pStream: stream) since 7000
cuEGLStreamProducerConnect(conn: opaque, stream: opaque, width: size/32, height: uint) since 7000
cuEGLStreamProducerDisconnect(conn: opaque) since 7000
cuEGLStreamProducerPresentFrame(conn: opaque, eglframe: hash/512, out pStream: stream) since 7000
cuEGLStreamProducerReturnFrame(conn: opaque, eglframe: opaque, out pStream: stream) since 7000
cuEventCreateFromEGLSync(out phEvent: event created, eglSync: opaque, flags: flags) since 9000
cuExternalMemoryGetMappedBuffer(out devPtr: pointer created, extMem: handle, bufferDesc: *CUDA_EXTERNAL_MEMORY_BUFFER_DESC) since 10000; after note_memory(devPtr, bufferDesc.size)
cuExternalMemoryGetMappedMipmappedArray(out mipmap: mipmappedArray created, extMem: handle, mipmapDesc: opaque) since 10000
cuGLCtxCreate(out pCtx: context created, Flags: flags, device: device) since 2000; after forget_context(); is keeps=push
cuGLCtxCreate_v2(out pCtx: context created, Flags: flags, device: device) since 3020; after forget_context(); is keeps=push
cuGLGetDevices(out pCudaDeviceCount: uint, pCudaDevices: opaque, cudaDeviceCount: uint, deviceList: enum:CUGLDeviceList) since 4010; counted; is query probe
cuGLGetDevices_v2(out pCudaDeviceCount: uint, pCudaDevices: opaque, cudaDeviceCount: uint, deviceList: enum:CUGLDeviceList) since 6050; counted; is query probe
cuGLInit() since 2000
cuGLMapBufferObject(out dptr: pointer/32, out size: size/32, buffer: uint) since 2000; is keeps=lookup
cuGLMapBufferObjectAsync(out dptr: pointer/32, out size: size/32, buffer: uint, hStream: stream) since 2030; is keeps=lookup
cuGLMapBufferObjectAsync_v2(out dptr: pointer, out size: size, buffer: uint, hStream: stream) since 3020; ptsz 7000; after note_memory(dptr, size); is keeps=lookup
cuGLMapBufferObject_v2(out dptr: pointer, out size: size, buffer: uint) since 3020; ptds 7000; after note_memory(dptr, size); is keeps=lookup
cuGLRegisterBufferObject(buffer: uint) since 2000
cuGLSetBufferObjectMapFlags(buffer: uint, Flags: flags) since 2030
cuGLUnmapBufferObject(buffer: uint) since 2000
cuGLUnmapBufferObjectAsync(buffer: uint, hStream: stream) since 2030
cuGLUnregisterBufferObject(buffer: uint) since 2000
cuGraphicsEGLRegisterImage(out pCudaResource: handle created, image: opaque, flags: flags) since 7000; is slow
cuGraphicsGLRegisterBuffer(out pCudaResource: handle created, buffer: uint, Flags: flags) since 3000; is slow
cuGraphicsGLRegisterImage(out pCudaResource: handle created, image: uint, target: uint, Flags: flags) since 3000; is slow
cuGraphicsMapResources(count: uint, resources: opaque, hStream: stream) since 3000; ptsz 7000; is slow
cuGraphicsResourceGetMappedEglFrame(eglFrame: opaque, resource: handle, index: uint, mipLevel: uint) since 7000; is slow
cuGraphicsResourceGetMappedMipmappedArray(out pMipmappedArray: mipmappedArray, resource: handle) since 5000; is slow
cuGraphicsResourceGetMappedPointer(out pDevPtr: pointer/32, out pSize: size/32, resource: handle) since 3000; is slow keeps=lookup
cuGraphicsResourceGetMappedPointer_v2(out pDevPtr: pointer, out pSize: size, resource: handle) since 3020; after note_memory(pDevPtr, pSize); is slow keeps=lookup
cuGraphicsResourceSetMapFlags(resource: handle, flags: flags) since 3000; is slow
cuGraphicsResourceSetMapFlags_v2(resource: handle, flags: flags) since 6050; is slow
cuGraphicsSubResourceGetMappedArray(out pArray: array, resource: handle, arrayIndex: uint, mipLevel: uint) since 3000; is slow
cuGraphicsUnmapResources(count: uint, resources: opaque, hStream: stream) since 3000; ptsz 7000; is slow
cuGraphicsUnregisterResource(resource: handle destroyed) since 3000; is slow
cuGraphicsVDPAURegisterOutputSurface(out pCudaResource: handle created, vdpSurface: uint, flags: flags) since 3010; is slow
cuGraphicsVDPAURegisterVideoSurface(out pCudaResource: handle created, vdpSurface: uint, flags: flags) since 3010; is slow
cuImportExternalMemory(out extMem_out: handle created, memHandleDesc: opaque) since 10000
cuImportExternalSemaphore(out extSem_out: handle created, semHandleDesc: opaque) since 10000
cuSignalExternalSemaphoresAsync(extSemArray: opaque, paramsArray: opaque, numExtSems: uint, stream: stream) since 10000; ptsz 10000
cuVDPAUCtxCreate(out pCtx: context created, flags: flags, device: device, vdpDevice: uint, vdpGetProcAddress: opaque) since 3010; after forget_context(); is keeps=push
cuVDPAUCtxCreate_v2(out pCtx: context created, flags: flags, device: device, vdpDevice: uint, vdpGetProcAddress: opaque) since 3020; after forget_context(); is keeps=push
cuVDPAUGetDevice(out pDevice: device, vdpDevice: uint, vdpGetProcAddress: opaque) since 3010; counted; is query probe
cuWaitExternalSemaphoresAsync(extSemArray: opaque, paramsArray: opaque, numExtSems: uint, stream: stream) since 10000; ptsz 10000
`;

export const runtime: string = `
cudaDestroyExternalMemory(extMem: handle destroyed) runtime 12 13
cudaDestroyExternalSemaphore(extSem: handle destroyed) runtime 12 13
cudaEGLStreamConsumerAcquireFrame(conn: opaque, out pCudaResource: handle, out pStream: stream, timeout: uint) runtime 12 13
cudaEGLStreamConsumerConnect(conn: opaque, eglStream: opaque) runtime 12 13
cudaEGLStreamConsumerConnectWithFlags(conn: opaque, eglStream: opaque, flags: flags) runtime 12 13
cudaEGLStreamConsumerDisconnect(conn: opaque) runtime 12 13
cudaEGLStreamConsumerReleaseFrame(conn: opaque, pCudaResource: handle, out pStream: stream) runtime 12 13
cudaEGLStreamProducerConnect(conn: opaque, eglStream: opaque, width: size/32, height: uint) runtime 12 13
cudaEGLStreamProducerDisconnect(conn: opaque) runtime 12 13
cudaEGLStreamProducerPresentFrame(conn: opaque, eglframe: hash/2240, out pStream: stream) runtime 12 13
cudaEGLStreamProducerReturnFrame(conn: opaque, eglframe: opaque, out pStream: stream) runtime 12 13
cudaEventCreateFromEGLSync(out phEvent: event created, eglSync: opaque, flags: flags) runtime 12 13
cudaExternalMemoryGetMappedBuffer(out devPtr: pointer created, extMem: handle, bufferDesc: opaque) runtime 12 13
cudaExternalMemoryGetMappedMipmappedArray(out mipmap: mipmappedArray created, extMem: handle, mipmapDesc: opaque) runtime 12 13
cudaGLGetDevices(out pCudaDeviceCount: uint, pCudaDevices: opaque, cudaDeviceCount: uint, deviceList: enum:cudaGLDeviceList) runtime 12 13; counted; is query probe
cudaGLMapBufferObject(out devPtr: pointer, bufObj: uint) runtime 12 13
cudaGLMapBufferObjectAsync(out devPtr: pointer, bufObj: uint, stream: stream) runtime 12 13
cudaGLRegisterBufferObject(bufObj: uint) runtime 12 13
cudaGLSetBufferObjectMapFlags(bufObj: uint, flags: flags) runtime 12 13
cudaGLSetGLDevice(device: device) runtime 12 13
cudaGLUnmapBufferObject(bufObj: uint) runtime 12 13
cudaGLUnmapBufferObjectAsync(bufObj: uint, stream: stream) runtime 12 13
cudaGLUnregisterBufferObject(bufObj: uint) runtime 12 13
cudaGraphicsEGLRegisterImage(out pCudaResource: handle created, image: opaque, flags: flags) runtime 12 13
cudaGraphicsGLRegisterBuffer(out resource: handle created, buffer: uint, flags: flags) runtime 12 13
cudaGraphicsGLRegisterImage(out resource: handle created, image: uint, target: uint, flags: flags) runtime 12 13
cudaGraphicsMapResources(count: int, resources: opaque, stream: stream) runtime 12 13
cudaGraphicsResourceGetMappedEglFrame(eglFrame: opaque, resource: handle, index: uint, mipLevel: uint) runtime 12 13
cudaGraphicsResourceGetMappedMipmappedArray(out mipmappedArray: mipmappedArray, resource: handle) runtime 12 13
cudaGraphicsResourceGetMappedPointer(out devPtr: pointer, out size: size, resource: handle) runtime 12 13
cudaGraphicsResourceSetMapFlags(resource: handle, flags: flags) runtime 12 13
cudaGraphicsSubResourceGetMappedArray(out array: array, resource: handle, arrayIndex: uint, mipLevel: uint) runtime 12 13
cudaGraphicsUnmapResources(count: int, resources: opaque, stream: stream) runtime 12 13
cudaGraphicsUnregisterResource(resource: handle destroyed) runtime 12 13
cudaGraphicsVDPAURegisterOutputSurface(out resource: handle created, vdpSurface: uint, flags: flags) runtime 12 13
cudaGraphicsVDPAURegisterVideoSurface(out resource: handle created, vdpSurface: uint, flags: flags) runtime 12 13
cudaImportExternalMemory(out extMem_out: handle created, memHandleDesc: opaque) runtime 12 13
cudaImportExternalSemaphore(out extSem_out: handle created, semHandleDesc: opaque) runtime 12 13
cudaSignalExternalSemaphoresAsync(extSemArray: opaque, paramsArray: opaque, numExtSems: uint, stream: stream) runtime 13; ptsz
cudaSignalExternalSemaphoresAsync_v2(extSemArray: opaque, paramsArray: opaque, numExtSems: uint, stream: stream) runtime 12; ptsz
cudaVDPAUGetDevice(out device: device, vdpDevice: uint, vdpGetProcAddress: opaque) runtime 12 13; counted; is query probe
cudaVDPAUSetVDPAUDevice(device: device, vdpDevice: uint, vdpGetProcAddress: opaque) runtime 12 13
cudaWaitExternalSemaphoresAsync(extSemArray: opaque, paramsArray: opaque, numExtSems: uint, stream: stream) runtime 13; ptsz
cudaWaitExternalSemaphoresAsync_v2(extSemArray: opaque, paramsArray: opaque, numExtSems: uint, stream: stream) runtime 12; ptsz
`;
