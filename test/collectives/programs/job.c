// job MODE: four ranks, each of which runs the function of that name.
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "graphs.h"
#include "nccl.h"

enum { RANKS = 4 };

static int rank;
static ncclComm_t world;
static CUstream stream;
static void *buffer;

static void reduce(ncclComm_t comm, size_t count) {
  OK(ncclAllReduce(buffer, buffer, count, ncclFloat, ncclMax, comm, stream));
}

static void operations(void) {
  reduce(world, 16);
  OK(ncclBcast(buffer, 8, ncclFloat, 3, world, stream));
  OK(ncclGroupStart());
  OK(ncclSend(buffer, 4, ncclFloat, (rank + 1) % RANKS, world, stream));
  OK(ncclRecv(buffer, 4, ncclFloat, (rank + RANKS - 1) % RANKS, world, stream));
  OK(ncclGroupEnd());
}

// The odd ranks stay out of the first, and the second does not block.
static void splits(void) {
  ncclComm_t first, second;
  OK(ncclCommSplit(world, rank % 2 ? NCCL_SPLIT_NOCOLOR : 0, 0, &first, NULL));
  CHECK(ncclCommSplit(world, rank % 2, 0, &second, &(ncclConfig_t){0}) == ncclInProgress);
  OK(ncclCommGetAsyncError(world, &(int){0}));
  if (first) reduce(first, 1);
  reduce(second, 2 + rank % 2);
}

static void *capture(void) {
  void *graph, *executable;
  OK(cuStreamBeginCapture_v2(stream, 0));
  reduce(world, 1);
  reduce(world, 2);
  OK(cuStreamEndCapture(stream, &graph));
  OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  return executable;
}

// Rank 1 launches it once less.
static void graph(void) {
  void *executable = capture();
  for (int step = rank == 1; step < 3; step++) OK(cuGraphLaunch(executable, stream));
  reduce(world, 3);
}

// Each rank fills its window at another pace. Rank 1 goes wrong near the end.
static void long_run(void) {
  CUevent event;
  OK(cuEventCreate(&event, 0));
  for (int step = 1; step <= 5000; step++) {
    for (int i = 0; i < 4 + 2 * rank; i++) OK(cuEventRecord(event, stream));
    reduce(world, rank == 1 && step == 4990 ? 1 : 16);
  }
}

// The windows of ranks 2 and 3 lose the capture. Rank 3 makes one launch's collectives by hand, and gets one wrong.
static void old_graph(void) {
  void *executable = capture();
  CUevent event;
  OK(cuEventCreate(&event, 0));
  for (int step = 1; step <= 100; step++) {
    for (int i = 0; rank >= 2 && i < 400; i++) OK(cuEventRecord(event, stream));
    if (rank == 3 && step == 99) {
      reduce(world, 4);
      reduce(world, 2);
    } else {
      OK(cuGraphLaunch(executable, stream));
    }
  }
}

static void bad_root(void) { CHECK(ncclBcast(buffer, 8, ncclFloat, RANKS, world, stream) == ncclInvalidArgument); }

int main(int argc, char **argv) {
  ncclUniqueId id;
  OK(ncclGetUniqueId(&id));
  for (rank = 0; rank < RANKS; rank++) {
    if (fork()) continue;
    use_primary_context();
    OK(cuStreamCreate(&stream, 1));
    OK(cuMemAlloc((CUdeviceptr *)&buffer, 64));
    OK(ncclCommInitRank(&world, RANKS, id, rank));
    if (!strcmp(argv[1], "operations")) operations();
    if (!strcmp(argv[1], "splits")) splits();
    if (!strcmp(argv[1], "graph")) graph();
    if (!strcmp(argv[1], "long_run")) long_run();
    if (!strcmp(argv[1], "old_graph")) old_graph();
    if (!strcmp(argv[1], "bad_root")) bad_root();
    OK(cuStreamSynchronize(stream));
    OK(ncclCommDestroy(world));
    OK(cuMemFree((CUdeviceptr)buffer));
    return 0;
  }
  for (int status; wait(&status) > 0;) CHECK(status == 0);
}
