// loader LIBRARY: finds NCCL as ctypes does, after asking whether the process has it already.
#include <dlfcn.h>

#include "check.h"
#include "nccl.h"

#pragma weak ncclGetVersion

#define FOUND(name) ((__typeof__(&name))dlsym(library, #name))

int main(int argc, char **argv) {
  CHECK(!ncclGetVersion);
  CHECK(!dlsym(RTLD_DEFAULT, "ncclAllReduce"));
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  CHECK(library && !dlsym(library, "ncclCommShrink"));
  use_primary_context();
  ncclUniqueId id;
  ncclComm_t comm;
  OK(FOUND(ncclGetUniqueId)(&id));
  OK(FOUND(ncclCommInitRank)(&comm, 1, id, 0));
  OK(FOUND(ncclBcast)(NULL, 0, ncclFloat, 0, comm, NULL));
}
