#include "nccl.h"

#include <unistd.h>

#include "check.h"

struct Comm {
  int rank, size;
};

// A split that does not block gives out its handle when the parent is next polled.
static ncclComm_t late_child, *late_destination;

static ncclComm_t make(int rank, int size) {
  ncclComm_t comm = malloc(sizeof *comm);
  *comm = (struct Comm){rank, size};
  return comm;
}

static int launch(CUstream stream) {
  static CUmodule module;
  static CUfunction kernel;
  if (!module) {
    OK(cuModuleLoadData(&module, ""));
    OK(cuModuleGetFunction(&kernel, module, "_Z21ncclDevKernel_Genericv"));
  }
  return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL);
}

int ncclGetVersion(int *version) {
  *version = 21801;
  return 0;
}

int ncclGetUniqueId(ncclUniqueId *id) {
  static char count;
  *id = (ncclUniqueId){{[0] = 'i', [127] = ++count}};
  return 0;
}

int ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank) {
  if (id.bytes[0] != 'i' || !id.bytes[127] || rank >= size) return ncclInvalidArgument;
  for (int i = 0; getenv("JOINS_SLOWLY") && i < 16; i++) {
    usleep(250000);
    OK(launch(NULL));
  }
  *comm = make(rank, size);
  return 0;
}

int ncclCommSplit(ncclComm_t comm, int colour, int key, ncclComm_t *child, ncclConfig_t *config) {
  *child = NULL;
  if (colour == NCCL_SPLIT_NOCOLOR) return 0;
  late_child = make(comm->rank / 2, (comm->size + 1 - colour) / 2);
  late_destination = child;
  return config && !config->blocking ? ncclInProgress : ncclCommGetAsyncError(comm, &(int){0});
}

int ncclCommGetAsyncError(ncclComm_t comm, int *error) {
  if (late_destination) *late_destination = late_child;
  late_destination = NULL;
  return *error = 0;
}

int ncclCommCount(ncclComm_t comm, int *size) {
  *size = comm->size;
  return 0;
}

int ncclCommUserRank(ncclComm_t comm, int *rank) {
  *rank = comm->rank;
  return 0;
}

int ncclCommDestroy(ncclComm_t comm) {
  free(comm);
  return 0;
}

int ncclGroupStart(void) { return 0; }
int ncclGroupEnd(void) { return 0; }

int ncclAllReduce(const void *from, void *to, size_t count, int type, int op, ncclComm_t comm, CUstream stream) {
  return launch(stream);
}

int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, ncclComm_t comm, CUstream stream) {
  return root < comm->size ? launch(stream) : ncclInvalidArgument;
}

int ncclBcast(void *buffer, size_t count, int type, int root, ncclComm_t comm, CUstream stream) {
  return ncclBroadcast(buffer, buffer, count, type, root, comm, stream);
}

int ncclSend(const void *from, size_t count, int type, int peer, ncclComm_t comm, CUstream stream) {
  return launch(stream);
}

int ncclRecv(void *to, size_t count, int type, int peer, ncclComm_t comm, CUstream stream) { return launch(stream); }
