// The part of NCCL that the stand-in has. Its ranks never meet: each operation only launches a kernel.
#pragma once

#include "standin.h"

typedef struct Comm *ncclComm_t;
typedef struct {
  char bytes[128];
} ncclUniqueId;
typedef struct {
  int blocking;
} ncclConfig_t;

enum { ncclInvalidArgument = 4, ncclInProgress = 7, ncclFloat = 7, ncclMax = 2, NCCL_SPLIT_NOCOLOR = -1 };

int ncclGetVersion(int *version);
int ncclGetUniqueId(ncclUniqueId *id);
int ncclCommInitRank(ncclComm_t *comm, int size, ncclUniqueId id, int rank);
// The ranks of one colour are those whose numbers have its parity.
int ncclCommSplit(ncclComm_t comm, int colour, int key, ncclComm_t *child, ncclConfig_t *config);
int ncclCommGetAsyncError(ncclComm_t comm, int *error);
int ncclCommCount(ncclComm_t comm, int *size);
int ncclCommUserRank(ncclComm_t comm, int *rank);
int ncclCommDestroy(ncclComm_t comm);
int ncclGroupStart(void);
int ncclGroupEnd(void);
int ncclAllReduce(const void *from, void *to, size_t count, int type, int op, ncclComm_t comm, CUstream stream);
int ncclBroadcast(const void *from, void *to, size_t count, int type, int root, ncclComm_t comm, CUstream stream);
int ncclBcast(void *buffer, size_t count, int type, int root, ncclComm_t comm, CUstream stream);
int ncclSend(const void *from, size_t count, int type, int peer, ncclComm_t comm, CUstream stream);
int ncclRecv(void *to, size_t count, int type, int peer, ncclComm_t comm, CUstream stream);
