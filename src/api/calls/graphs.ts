// Written by src/codegen/update-table.ts; see docs/call-table.md.

export const driver: string = `
cuGraphAddBatchMemOpNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: opaque) since 11070
cuGraphAddChildGraphNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, childGraph: graph) since 10000
cuGraphAddDependencies(hGraph: graph, from: opaque, to: opaque, numDependencies: uint/64) since 10000
cuGraphAddDependencies_v2(hGraph: graph, from: opaque, to: opaque, edgeData: opaque, numDependencies: uint/64) since 12030
cuGraphAddEmptyNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64) since 10000
cuGraphAddEventRecordNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, event: event) since 11010
cuGraphAddEventWaitNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, event: event) since 11010
cuGraphAddExternalSemaphoresSignalNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: opaque) since 11020
cuGraphAddExternalSemaphoresWaitNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: opaque) since 11020
cuGraphAddHostNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: *CUDA_HOST_NODE_PARAMS) since 10000; before watch_host_node(&nodeParams, nodeParams.fn)
cuGraphAddKernelNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: *CUDA_KERNEL_NODE_PARAMS_v1) since 10000; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.func, 0, nodeParams.kernelParams, nodeParams.extra); after learn_kernel(nodeParams.func, 0, nodeParams.kernelParams, nodeParams.extra)
cuGraphAddKernelNode_v2(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: *CUDA_KERNEL_NODE_PARAMS) since 12000; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.func, nodeParams.kern, nodeParams.kernelParams, nodeParams.extra); after learn_kernel(nodeParams.func, nodeParams.kern, nodeParams.kernelParams, nodeParams.extra)
cuGraphAddMemAllocNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: *CUDA_MEM_ALLOC_NODE_PARAMS) since 11040; after note_memory(nodeParams.dptr, nodeParams.bytesize)
cuGraphAddMemFreeNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, dptr: pointer) since 11040
cuGraphAddMemcpyNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, copyParams: *CUDA_MEMCPY3D, ctx: context) since 10000
cuGraphAddMemsetNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, memsetParams: *CUDA_MEMSET_NODE_PARAMS, ctx: context) since 10000
cuGraphAddNode(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, numDependencies: uint/64, nodeParams: *CUgraphNodeParams) since 12020; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra) watch_generic_node(&nodeParams, nodeParams.host.fn); after learn_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra) note_memory(nodeParams.alloc.dptr, nodeParams.alloc.bytesize)
cuGraphAddNode_v2(out phGraphNode: graphNode created, hGraph: graph, dependencies: opaque, dependencyData: opaque, numDependencies: uint/64, nodeParams: *CUgraphNodeParams) since 12030; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra) watch_generic_node(&nodeParams, nodeParams.host.fn); after learn_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra) note_memory(nodeParams.alloc.dptr, nodeParams.alloc.bytesize)
cuGraphBatchMemOpNodeGetParams(hNode: graphNode, nodeParams_out: opaque) since 11070; guarded
cuGraphBatchMemOpNodeSetParams(hNode: graphNode, nodeParams: opaque) since 11070
cuGraphChildGraphNodeGetGraph(hNode: graphNode, out phGraph: graph) since 10000
cuGraphClone(out phGraphClone: graph created, originalGraph: graph) since 10000
cuGraphConditionalHandleCreate(out pHandle_out: handle created, hGraph: graph, ctx: context, defaultLaunchValue: uint, flags: flags) since 12030
cuGraphCreate(out phGraph: graph created, flags: flags) since 10000
cuGraphDebugDotPrint(hGraph: graph, path: text, flags: flags) since 11030
cuGraphDestroy(hGraph: graph destroyed) since 10000
cuGraphDestroyNode(hNode: graphNode destroyed) since 10000
cuGraphEventRecordNodeGetEvent(hNode: graphNode, out event_out: event) since 11010; guarded
cuGraphEventRecordNodeSetEvent(hNode: graphNode, event: event) since 11010
cuGraphEventWaitNodeGetEvent(hNode: graphNode, out event_out: event) since 11010; guarded
cuGraphEventWaitNodeSetEvent(hNode: graphNode, event: event) since 11010
cuGraphExecBatchMemOpNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: opaque) since 11070
cuGraphExecChildGraphNodeSetParams(hGraphExec: graphExec, hNode: graphNode, childGraph: graph) since 11010
cuGraphExecDestroy(hGraphExec: graphExec destroyed) since 10000
cuGraphExecEventRecordNodeSetEvent(hGraphExec: graphExec, hNode: graphNode, event: event) since 11010
cuGraphExecEventWaitNodeSetEvent(hGraphExec: graphExec, hNode: graphNode, event: event) since 11010
cuGraphExecExternalSemaphoresSignalNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: opaque) since 11020
cuGraphExecExternalSemaphoresWaitNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: opaque) since 11020
cuGraphExecGetFlags(hGraphExec: graphExec, out flags: flags/64) since 12000; guarded
cuGraphExecHostNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: *CUDA_HOST_NODE_PARAMS) since 10020; before watch_host_node(&nodeParams, nodeParams.fn)
cuGraphExecKernelNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: *CUDA_KERNEL_NODE_PARAMS_v1) since 10010; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.func, 0, nodeParams.kernelParams, nodeParams.extra); after learn_kernel(nodeParams.func, 0, nodeParams.kernelParams, nodeParams.extra)
cuGraphExecKernelNodeSetParams_v2(hGraphExec: graphExec, hNode: graphNode, nodeParams: *CUDA_KERNEL_NODE_PARAMS) since 12000; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.func, nodeParams.kern, nodeParams.kernelParams, nodeParams.extra); after learn_kernel(nodeParams.func, nodeParams.kern, nodeParams.kernelParams, nodeParams.extra)
cuGraphExecMemcpyNodeSetParams(hGraphExec: graphExec, hNode: graphNode, copyParams: *CUDA_MEMCPY3D, ctx: context) since 10020
cuGraphExecMemsetNodeSetParams(hGraphExec: graphExec, hNode: graphNode, memsetParams: *CUDA_MEMSET_NODE_PARAMS, ctx: context) since 10020
cuGraphExecNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: *CUgraphNodeParams) since 12020; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra) watch_generic_node(&nodeParams, nodeParams.host.fn); after learn_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra)
cuGraphExecUpdate(hGraphExec: graphExec, hGraph: graph, hErrorNode_out: opaque, out updateResult_out: enum:CUgraphExecUpdateResult) since 10020
cuGraphExecUpdate_v2(hGraphExec: graphExec, hGraph: graph, resultInfo: opaque) since 12000
cuGraphExternalSemaphoresSignalNodeGetParams(hNode: graphNode, params_out: opaque) since 11020; guarded
cuGraphExternalSemaphoresSignalNodeSetParams(hNode: graphNode, nodeParams: opaque) since 11020
cuGraphExternalSemaphoresWaitNodeGetParams(hNode: graphNode, params_out: opaque) since 11020; guarded
cuGraphExternalSemaphoresWaitNodeSetParams(hNode: graphNode, nodeParams: opaque) since 11020
cuGraphGetEdges(hGraph: graph, from: opaque, to: opaque, out numEdges: uint/64) since 10000; guarded
cuGraphGetEdges_v2(hGraph: graph, from: opaque, to: opaque, edgeData: opaque, out numEdges: uint/64) since 12030; guarded
cuGraphGetNodes(hGraph: graph, nodes: opaque, out numNodes: uint/64) since 10000; items out node: graphNode; before expect_handles(nodes, &numNodes); after list_handles(nodes, numNodes)
cuGraphGetRootNodes(hGraph: graph, rootNodes: opaque, out numRootNodes: uint/64) since 10000; guarded
cuGraphHostNodeGetParams(hNode: graphNode, out nodeParams: *CUDA_HOST_NODE_PARAMS) since 10000; guarded; after restore_host_node(nodeParams)
cuGraphHostNodeSetParams(hNode: graphNode, nodeParams: *CUDA_HOST_NODE_PARAMS) since 10000; before watch_host_node(&nodeParams, nodeParams.fn)
cuGraphInstantiate(out phGraphExec: graphExec created, hGraph: graph, phErrorNode: opaque, logBuffer: opaque, bufferSize: size) since 10000
cuGraphInstantiateWithFlags(out phGraphExec: graphExec created, hGraph: graph, flags: flags/64) since 11040
cuGraphInstantiateWithParams(out phGraphExec: graphExec created, hGraph: graph, instantiateParams: *CUDA_GRAPH_INSTANTIATE_PARAMS) since 12000; ptsz 12000
cuGraphInstantiate_v2(out phGraphExec: graphExec created, hGraph: graph, phErrorNode: opaque, logBuffer: opaque, bufferSize: size) since 11000
cuGraphKernelNodeCopyAttributes(dst: graphNode, src: graphNode) since 11000
cuGraphKernelNodeGetAttribute(hNode: graphNode, attr: enum:CUkernelNodeAttrID, value_out: opaque) since 11000; guarded
cuGraphKernelNodeGetParams(hNode: graphNode, out nodeParams: *CUDA_KERNEL_NODE_PARAMS_v1) since 10000; guarded
cuGraphKernelNodeGetParams_v2(hNode: graphNode, out nodeParams: *CUDA_KERNEL_NODE_PARAMS) since 12000; guarded
cuGraphKernelNodeSetAttribute(hNode: graphNode, attr: enum:CUkernelNodeAttrID, value: opaque) since 11000
cuGraphKernelNodeSetParams(hNode: graphNode, nodeParams: *CUDA_KERNEL_NODE_PARAMS_v1) since 10000; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.func, 0, nodeParams.kernelParams, nodeParams.extra); after learn_kernel(nodeParams.func, 0, nodeParams.kernelParams, nodeParams.extra)
cuGraphKernelNodeSetParams_v2(hNode: graphNode, nodeParams: *CUDA_KERNEL_NODE_PARAMS) since 12000; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.func, nodeParams.kern, nodeParams.kernelParams, nodeParams.extra); after learn_kernel(nodeParams.func, nodeParams.kern, nodeParams.kernelParams, nodeParams.extra)
cuGraphLaunch(hGraphExec: graphExec, hStream: stream) since 10000; ptsz 10000
cuGraphMemAllocNodeGetParams(hNode: graphNode, out params_out: *CUDA_MEM_ALLOC_NODE_PARAMS) since 11040; guarded
cuGraphMemFreeNodeGetParams(hNode: graphNode, out dptr_out: pointer) since 11040; guarded
cuGraphMemcpyNodeGetParams(hNode: graphNode, out nodeParams: *CUDA_MEMCPY3D) since 10000; guarded
cuGraphMemcpyNodeSetParams(hNode: graphNode, nodeParams: *CUDA_MEMCPY3D) since 10000
cuGraphMemsetNodeGetParams(hNode: graphNode, out nodeParams: *CUDA_MEMSET_NODE_PARAMS) since 10000; guarded
cuGraphMemsetNodeSetParams(hNode: graphNode, nodeParams: *CUDA_MEMSET_NODE_PARAMS) since 10000
cuGraphNodeFindInClone(out phNode: graphNode, hOriginalNode: graphNode, hClonedGraph: graph) since 10000
cuGraphNodeGetDependencies(hNode: graphNode, dependencies: opaque, out numDependencies: uint/64) since 10000; guarded
cuGraphNodeGetDependencies_v2(hNode: graphNode, dependencies: opaque, edgeData: opaque, out numDependencies: uint/64) since 12030; guarded
cuGraphNodeGetDependentNodes(hNode: graphNode, dependentNodes: opaque, out numDependentNodes: uint/64) since 10000; guarded
cuGraphNodeGetDependentNodes_v2(hNode: graphNode, dependentNodes: opaque, edgeData: opaque, out numDependentNodes: uint/64) since 12030; guarded
cuGraphNodeGetEnabled(hGraphExec: graphExec, hNode: graphNode, out isEnabled: uint) since 11060; guarded
cuGraphNodeGetType(hNode: graphNode, out type: enum:CUgraphNodeType) since 10000; guarded
cuGraphNodeSetEnabled(hGraphExec: graphExec, hNode: graphNode, isEnabled: uint) since 11060
cuGraphNodeSetParams(hNode: graphNode, nodeParams: *CUgraphNodeParams) since 12020; items offset: uint, pointer: pointer; before capture_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra) watch_generic_node(&nodeParams, nodeParams.host.fn); after learn_kernel(nodeParams.kernel.func, nodeParams.kernel.kern, nodeParams.kernel.kernelParams, nodeParams.kernel.extra)
cuGraphReleaseUserObject(graph: graph, object: handle, count: uint) since 11030
cuGraphRemoveDependencies(hGraph: graph, from: opaque, to: opaque, numDependencies: uint/64) since 10000
cuGraphRemoveDependencies_v2(hGraph: graph, from: opaque, to: opaque, edgeData: opaque, numDependencies: uint/64) since 12030
cuGraphRetainUserObject(graph: graph, object: handle, count: uint, flags: flags) since 11030
cuGraphUpload(hGraphExec: graphExec, hStream: stream) since 11010; ptsz 11010
cuStreamBeginCaptureToGraph(hStream: stream, hGraph: graph, dependencies: opaque, dependencyData: opaque, numDependencies: uint/64, mode: enum:CUstreamCaptureMode) since 12030; ptsz 12030
cuUserObjectCreate(out object_out: handle created, ptr: pointer, destroy: opaque, initialRefcount: uint, flags: flags) since 11030
cuUserObjectRelease(object: handle, count: uint) since 11030
cuUserObjectRetain(object: handle, count: uint) since 11030
`;

export const runtime: string = `
cudaGraphAddChildGraphNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, childGraph: graph) runtime 12 13
cudaGraphAddDependencies(graph: graph, from: opaque, to: opaque, edgeData: opaque, numDependencies: uint/64) runtime 13
cudaGraphAddDependencies(graph: graph, from: opaque, to: opaque, numDependencies: uint/64) runtime 12
cudaGraphAddDependencies_v2(graph: graph, from: opaque, to: opaque, edgeData: opaque, numDependencies: uint/64) runtime 12
cudaGraphAddEmptyNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64) runtime 12 13
cudaGraphAddEventRecordNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, event: event) runtime 12 13
cudaGraphAddEventWaitNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, event: event) runtime 12 13
cudaGraphAddExternalSemaphoresSignalNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, nodeParams: opaque) runtime 12 13
cudaGraphAddExternalSemaphoresWaitNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, nodeParams: opaque) runtime 12 13
cudaGraphAddHostNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, pNodeParams: *cudaHostNodeParams) runtime 12 13
cudaGraphAddKernelNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, pNodeParams: *cudaKernelNodeParams) runtime 12 13
cudaGraphAddMemAllocNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, nodeParams: *cudaMemAllocNodeParams) runtime 12 13
cudaGraphAddMemFreeNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, dptr: pointer) runtime 12 13
cudaGraphAddMemcpyNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, pCopyParams: *cudaMemcpy3DParms) runtime 12 13
cudaGraphAddMemcpyNode1D(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, dst: pointer written, src: pointer read, count: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphAddMemcpyNodeFromSymbol(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, dst: pointer written, symbol: opaque, count: size, offset: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphAddMemcpyNodeToSymbol(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, symbol: opaque, src: pointer read, count: size, offset: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphAddMemsetNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, pMemsetParams: *cudaMemsetParams) runtime 12 13
cudaGraphAddNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, dependencyData: opaque, numDependencies: uint/64, nodeParams: *cudaGraphNodeParams) runtime 13
cudaGraphAddNode(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, numDependencies: uint/64, nodeParams: *cudaGraphNodeParams) runtime 12
cudaGraphAddNode_v2(out pGraphNode: graphNode created, graph: graph, pDependencies: opaque, dependencyData: opaque, numDependencies: uint/64, nodeParams: *cudaGraphNodeParams) runtime 12
cudaGraphChildGraphNodeGetGraph(node: graphNode, out pGraph: graph) runtime 12 13
cudaGraphClone(out pGraphClone: graph created, originalGraph: graph) runtime 12 13
cudaGraphConditionalHandleCreate(out pHandle_out: handle created, graph: graph, defaultLaunchValue: uint, flags: flags) runtime 12 13
cudaGraphCreate(out pGraph: graph created, flags: flags) runtime 12 13
cudaGraphDebugDotPrint(graph: graph, path: text, flags: flags) runtime 12 13
cudaGraphDestroy(graph: graph destroyed) runtime 12 13
cudaGraphDestroyNode(node: graphNode destroyed) runtime 12 13
cudaGraphEventRecordNodeGetEvent(node: graphNode, out event_out: event) runtime 12 13; guarded
cudaGraphEventRecordNodeSetEvent(node: graphNode, event: event) runtime 12 13
cudaGraphEventWaitNodeGetEvent(node: graphNode, out event_out: event) runtime 12 13; guarded
cudaGraphEventWaitNodeSetEvent(node: graphNode, event: event) runtime 12 13
cudaGraphExecChildGraphNodeSetParams(hGraphExec: graphExec, node: graphNode, childGraph: graph) runtime 12 13
cudaGraphExecDestroy(graphExec: graphExec destroyed) runtime 12 13
cudaGraphExecEventRecordNodeSetEvent(hGraphExec: graphExec, hNode: graphNode, event: event) runtime 12 13
cudaGraphExecEventWaitNodeSetEvent(hGraphExec: graphExec, hNode: graphNode, event: event) runtime 12 13
cudaGraphExecExternalSemaphoresSignalNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: opaque) runtime 12 13
cudaGraphExecExternalSemaphoresWaitNodeSetParams(hGraphExec: graphExec, hNode: graphNode, nodeParams: opaque) runtime 12 13
cudaGraphExecGetFlags(graphExec: graphExec, out flags: flags/64) runtime 12 13; guarded
cudaGraphExecHostNodeSetParams(hGraphExec: graphExec, node: graphNode, pNodeParams: *cudaHostNodeParams) runtime 12 13
cudaGraphExecKernelNodeSetParams(hGraphExec: graphExec, node: graphNode, pNodeParams: *cudaKernelNodeParams) runtime 12 13
cudaGraphExecMemcpyNodeSetParams(hGraphExec: graphExec, node: graphNode, pNodeParams: *cudaMemcpy3DParms) runtime 12 13
cudaGraphExecMemcpyNodeSetParams1D(hGraphExec: graphExec, node: graphNode, dst: pointer written, src: pointer read, count: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphExecMemcpyNodeSetParamsFromSymbol(hGraphExec: graphExec, node: graphNode, dst: pointer written, symbol: opaque, count: size, offset: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphExecMemcpyNodeSetParamsToSymbol(hGraphExec: graphExec, node: graphNode, symbol: opaque, src: pointer read, count: size, offset: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphExecMemsetNodeSetParams(hGraphExec: graphExec, node: graphNode, pNodeParams: *cudaMemsetParams) runtime 12 13
cudaGraphExecNodeSetParams(graphExec: graphExec, node: graphNode, nodeParams: *cudaGraphNodeParams) runtime 12 13
cudaGraphExecUpdate(hGraphExec: graphExec, hGraph: graph, resultInfo: opaque) runtime 12 13
cudaGraphExternalSemaphoresSignalNodeGetParams(hNode: graphNode, params_out: opaque) runtime 12 13; guarded
cudaGraphExternalSemaphoresSignalNodeSetParams(hNode: graphNode, nodeParams: opaque) runtime 12 13
cudaGraphExternalSemaphoresWaitNodeGetParams(hNode: graphNode, params_out: opaque) runtime 12 13; guarded
cudaGraphExternalSemaphoresWaitNodeSetParams(hNode: graphNode, nodeParams: opaque) runtime 12 13
cudaGraphGetEdges(graph: graph, from: opaque, to: opaque, edgeData: opaque, out numEdges: uint/64) runtime 13; guarded
cudaGraphGetEdges(graph: graph, from: opaque, to: opaque, out numEdges: uint/64) runtime 12; guarded
cudaGraphGetEdges_v2(graph: graph, from: opaque, to: opaque, edgeData: opaque, out numEdges: uint/64) runtime 12; guarded
cudaGraphGetNodes(graph: graph, nodes: opaque, out numNodes: uint/64) runtime 12 13
cudaGraphGetRootNodes(graph: graph, pRootNodes: opaque, out pNumRootNodes: uint/64) runtime 12 13; guarded
cudaGraphHostNodeGetParams(node: graphNode, out pNodeParams: *cudaHostNodeParams) runtime 12 13; guarded
cudaGraphHostNodeSetParams(node: graphNode, pNodeParams: *cudaHostNodeParams) runtime 12 13
cudaGraphInstantiate(out pGraphExec: graphExec created, graph: graph, flags: flags/64) runtime 12 13
cudaGraphInstantiateWithFlags(out pGraphExec: graphExec created, graph: graph, flags: flags/64) runtime 12 13
cudaGraphInstantiateWithParams(out pGraphExec: graphExec created, graph: graph, instantiateParams: *cudaGraphInstantiateParams) runtime 12 13; ptsz
cudaGraphKernelNodeCopyAttributes(hDst: graphNode, hSrc: graphNode) runtime 13
cudaGraphKernelNodeCopyAttributes(hSrc: graphNode, hDst: graphNode) runtime 12
cudaGraphKernelNodeGetAttribute(hNode: graphNode, attr: enum:cudaLaunchAttributeID, value_out: opaque) runtime 12 13; guarded
cudaGraphKernelNodeGetParams(node: graphNode, out pNodeParams: *cudaKernelNodeParams) runtime 12 13; guarded
cudaGraphKernelNodeSetAttribute(hNode: graphNode, attr: enum:cudaLaunchAttributeID, value: opaque) runtime 12 13
cudaGraphKernelNodeSetParams(node: graphNode, pNodeParams: *cudaKernelNodeParams) runtime 12 13
cudaGraphLaunch(graphExec: graphExec, stream: stream) runtime 12 13; ptsz
cudaGraphMemAllocNodeGetParams(node: graphNode, out params_out: *cudaMemAllocNodeParams) runtime 12 13; guarded
cudaGraphMemFreeNodeGetParams(node: graphNode, out dptr_out: pointer) runtime 12 13; guarded
cudaGraphMemcpyNodeGetParams(node: graphNode, out pNodeParams: *cudaMemcpy3DParms) runtime 12 13; guarded
cudaGraphMemcpyNodeSetParams(node: graphNode, pNodeParams: *cudaMemcpy3DParms) runtime 12 13
cudaGraphMemcpyNodeSetParams1D(node: graphNode, dst: pointer written, src: pointer read, count: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphMemcpyNodeSetParamsFromSymbol(node: graphNode, dst: pointer written, symbol: opaque, count: size, offset: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphMemcpyNodeSetParamsToSymbol(node: graphNode, symbol: opaque, src: pointer read, count: size, offset: size, kind: enum:cudaMemcpyKind) runtime 12 13
cudaGraphMemsetNodeGetParams(node: graphNode, out pNodeParams: *cudaMemsetParams) runtime 12 13; guarded
cudaGraphMemsetNodeSetParams(node: graphNode, pNodeParams: *cudaMemsetParams) runtime 12 13
cudaGraphNodeFindInClone(out pNode: graphNode, originalNode: graphNode, clonedGraph: graph) runtime 12 13
cudaGraphNodeGetDependencies(node: graphNode, pDependencies: opaque, edgeData: opaque, out pNumDependencies: uint/64) runtime 13; guarded
cudaGraphNodeGetDependencies(node: graphNode, pDependencies: opaque, out pNumDependencies: uint/64) runtime 12; guarded
cudaGraphNodeGetDependencies_v2(node: graphNode, pDependencies: opaque, edgeData: opaque, out pNumDependencies: uint/64) runtime 12; guarded
cudaGraphNodeGetDependentNodes(node: graphNode, pDependentNodes: opaque, edgeData: opaque, out pNumDependentNodes: uint/64) runtime 13; guarded
cudaGraphNodeGetDependentNodes(node: graphNode, pDependentNodes: opaque, out pNumDependentNodes: uint/64) runtime 12; guarded
cudaGraphNodeGetDependentNodes_v2(node: graphNode, pDependentNodes: opaque, edgeData: opaque, out pNumDependentNodes: uint/64) runtime 12; guarded
cudaGraphNodeGetEnabled(hGraphExec: graphExec, hNode: graphNode, out isEnabled: uint) runtime 12 13; guarded
cudaGraphNodeGetType(node: graphNode, out pType: enum:cudaGraphNodeType) runtime 12 13; guarded
cudaGraphNodeSetEnabled(hGraphExec: graphExec, hNode: graphNode, isEnabled: uint) runtime 12 13
cudaGraphNodeSetParams(node: graphNode, nodeParams: *cudaGraphNodeParams) runtime 12 13
cudaGraphReleaseUserObject(graph: graph, object: handle, count: uint) runtime 12 13
cudaGraphRemoveDependencies(graph: graph, from: opaque, to: opaque, edgeData: opaque, numDependencies: uint/64) runtime 13
cudaGraphRemoveDependencies(graph: graph, from: opaque, to: opaque, numDependencies: uint/64) runtime 12
cudaGraphRemoveDependencies_v2(graph: graph, from: opaque, to: opaque, edgeData: opaque, numDependencies: uint/64) runtime 12
cudaGraphRetainUserObject(graph: graph, object: handle, count: uint, flags: flags) runtime 12 13
cudaGraphUpload(graphExec: graphExec, stream: stream) runtime 12 13; ptsz
cudaStreamBeginCaptureToGraph(stream: stream, graph: graph, dependencies: opaque, dependencyData: opaque, numDependencies: uint/64, mode: enum:cudaStreamCaptureMode) runtime 12 13; ptsz
cudaUserObjectCreate(out object_out: handle created, ptr: pointer, destroy: opaque, initialRefcount: uint, flags: flags) runtime 12 13
cudaUserObjectRelease(object: handle, count: uint) runtime 12 13
cudaUserObjectRetain(object: handle, count: uint) runtime 12 13
`;
