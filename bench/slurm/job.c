// A rank of a job, on the stand-in driver: job MODE [FOLDER]. Each rank makes a file in FOLDER once it is ready to be
// signalled.
#include <signal.h>
#include <unistd.h>

#include "check.h"
#include "nccl.h"

static volatile sig_atomic_t warnings;
static char ready_path[4096];

static void count_warning(int number) { warnings++; }

static void be_ready(void) { fclose(fopen(ready_path, "w")); }

static CUresult hang(const char *symbol) {
  be_ready();
  for (;;) pause();
  return 0;
}

// Rank 2 gives one collective another count. The stand-in's first id is the same in every process.
static void reduce(int rank, void *buffer) {
  ncclUniqueId id;
  ncclComm_t world;
  OK(ncclGetUniqueId(&id));
  OK(ncclCommInitRank(&world, 4, id, rank));
  for (int step = 0; step < 10; step++)
    OK(ncclAllReduce(buffer, buffer, rank == 2 && step == 9 ? 8 : 16, ncclFloat, ncclMax, world, NULL));
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  int rank = atoi(getenv("OMPI_COMM_WORLD_RANK") ?: getenv("SLURM_PROCID"));
  if (argc > 2) snprintf(ready_path, sizeof ready_path, "%s/%d", argv[2], rank);
  use_primary_context();
  CUdeviceptr buffer;
  cuMemAlloc_v2(&buffer, 4096);
  if (!strcmp(mode, "mismatch")) {
    reduce(rank, (void *)buffer);
    if (argc > 2) standin_set_hook(hang);
    return cuCtxSynchronize();
  }
  cuMemFree_v2(buffer);

  if (!strcmp(mode, "double-free")) {
    if (rank == 2) cuMemFree_v2(buffer);
    return 0;
  }
  if (!strcmp(mode, "checkpoint")) {
    signal(SIGUSR1, count_warning);
    be_ready();
    while (!warnings) usleep(10000);
    // A second delivery would come within this time.
    for (int waits = 0; waits < 100; waits++) usleep(10000);
    printf("warnings: %d\n", warnings);
    return 0;
  }
  if (!strcmp(mode, "rerun") && getenv("SLURM_RESTART_COUNT")) return 0;
  if (strstr(mode, "stubborn")) signal(SIGTERM, SIG_IGN);
  if (strstr(mode, "crash") && rank == 1) {
    while (access("go", F_OK)) usleep(10000);
    abort();
  }
  standin_set_hook(hang);
  return cuCtxSynchronize();
}
