// Memory that two processes share.
#include <sys/socket.h>

#include "features.h"

struct Exports {
  CUipcMemHandle large, small[2];
  CUmemPoolPtrExportData pooled;
  // File descriptors.
  int pool, physical;
};

// Sends or receives the exports. Their descriptors travel beside them.
static void pass(int socket, Exports &exports, bool sends) {
  alignas(cmsghdr) char control[CMSG_SPACE(2 * sizeof(int))] = {};
  iovec data = {&exports, sizeof exports};
  msghdr message = {nullptr, 0, &data, 1, control, sizeof control, 0};
  cmsghdr *header = CMSG_FIRSTHDR(&message);
  header->cmsg_len = CMSG_LEN(2 * sizeof(int));
  header->cmsg_level = SOL_SOCKET;
  header->cmsg_type = SCM_RIGHTS;
  int descriptors[] = {exports.pool, exports.physical};
  memcpy(CMSG_DATA(header), descriptors, sizeof descriptors);
  if ((sends ? sendmsg(socket, &message, 0) : recvmsg(socket, &message, 0)) <= 0) exit(1);
  memcpy(descriptors, CMSG_DATA(header), sizeof descriptors);
  exports.pool = descriptors[0];
  exports.physical = descriptors[1];
}

static Exports make_exports() {
  Exports exports = {};
  OK(cuIpcGetMemHandle(&exports.large, mem(8 * MIB)));
  for (auto &handle : exports.small) OK(cuIpcGetMemHandle(&handle, mem()));
  CUmemPoolProps props = {};
  CUmemAllocationProp prop = {};
  props.allocType = prop.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  props.handleTypes = prop.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  props.location = prop.location = location(CU_MEM_LOCATION_TYPE_DEVICE);
  CUmemoryPool pool;
  CUdeviceptr pooled;
  OK(cuMemPoolCreate(&pool, &props));
  OK(cuMemPoolExportToShareableHandle(&exports.pool, pool, props.handleTypes, 0));
  OK(cuMemAllocFromPoolAsync(&pooled, 8 * MIB, pool, nullptr));
  OK(cuCtxSynchronize());
  OK(cuMemPoolExportPointer(&exports.pooled, pooled));
  CUmemGenericAllocationHandle physical;
  OK(cuMemCreate(&physical, 2 * MIB, &prop, 0));
  OK(cuMemExportToShareableHandle(&exports.physical, physical, props.handleTypes, 0));
  return exports;
}

template <class F>
static void in_importer(F use) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets)) exit(1);
  bool exports_memory = fork() != 0;
  close(sockets[!exports_memory]);
  alarm(20);
  primary();
  Exports exports = exports_memory ? make_exports() : Exports{};
  pass(sockets[exports_memory], exports, exports_memory);
  if (exports_memory)
    wait(nullptr);
  else
    use(exports);
}

static CUdeviceptr open_shared(CUipcMemHandle handle) {
  CUdeviceptr p = 0;
  OK(cuIpcOpenMemHandle(&p, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS));
  return p;
}

CASE(legal_import_where_memory_was_freed) {
  in_importer([](Exports &exports) {
    auto touch = kernel("touch");
    auto result = pinned();
    auto freed = mem(8 * MIB);
    OK(cuMemFree(freed));
    auto p = open_shared(exports.large);
    SHOW(p == freed);
    SHOW(launch(touch, p + MIB));
    OK(cuCtxSynchronize());
    SHOW(cuMemcpyDtoH(result, p + MIB, 4096));
    CUdeviceptr small[] = {open_shared(exports.small[1]), open_shared(exports.small[0])};
    for (auto each : small) SHOW(cuMemcpyDtoH(result, each + 16, 16));
    for (auto each : {p, small[0], small[1]}) SHOW(cuIpcCloseMemHandle(each));
  });
}

CASE(faulty_import_used_after_close) {
  in_importer([](Exports &exports) {
    auto p = open_shared(exports.large);
    OK(cuIpcCloseMemHandle(p));
    SHOW(cuMemcpyDtoH(pinned(), p + MIB, 4096));
  });
}

CASE(legal_imports_of_one_handle) {
  in_importer([](Exports &exports) {
    auto type = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
    CUmemGenericAllocationHandle handles[2];
    for (auto &each : handles) OK(cuMemImportFromShareableHandle(&each, (void *)(intptr_t)exports.physical, type));
    SHOW(handles[0] == handles[1]);
    for (auto each : handles) SHOW(cuMemRelease(each));
    CUmemoryPool pool;
    CUdeviceptr p;
    OK(cuMemPoolImportFromShareableHandle(&pool, (void *)(intptr_t)exports.pool, type, 0));
    OK(cuMemPoolImportPointer(&p, pool, &exports.pooled));
    SHOW(cuMemcpyDtoH(pinned(), p + MIB, 4096));
    SHOW(cuMemFree(p));
  });
}
