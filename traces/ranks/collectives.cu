// collectives CASE RANKS [fixed]: a job whose ranks share one GPU, and one of which goes wrong late in the run.
// The line of each mistake is marked with the name of its case.
#include <cuda_runtime.h>
#include <nccl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>

constexpr int STEPS = 8, BAD_STEP = 6, BAD_RANK = 1;
constexpr size_t COUNT = 4096;

struct Shared {
  ncclUniqueId id;
  std::atomic<bool> has_id;
};

static std::string which;
static bool fixed;
static int rank, ranks, step;

static bool wrong(const char *name) { return !fixed && which == name && rank == BAD_RANK && step == BAD_STEP; }

static void settle(ncclComm_t comm) {
  for (ncclResult_t state = ncclInProgress; state == ncclInProgress; usleep(200)) ncclCommGetAsyncError(comm, &state);
}

static void run(const ncclUniqueId &id) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = which != "non-blocking";
  ncclComm_t world, twin = nullptr, half = nullptr;
  ncclCommInitRankConfig(&world, ranks, id, rank, &config);
  settle(world);
  bool splits = which == "order" || which == "non-blocking";
  for (ncclComm_t *child : {&twin, &half}) {
    if (!splits) break;
    ncclCommSplit(world, child == &half ? rank % 2 : 0, -rank, child, nullptr);
    settle(world);
    while (!*(volatile ncclComm_t *)child) usleep(200);
    settle(*child);
  }

  cudaStream_t stream, side;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking);
  float *gradients, *weights, *metrics, *scratch;
  for (float **buffer : {&gradients, &weights, &metrics, &scratch}) cudaMalloc(buffer, 2 * COUNT * sizeof(float));

  cudaGraph_t graph;
  cudaGraphExec_t exec = nullptr;
  if (which == "graph") {
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal);
    ncclAllReduce(gradients, gradients, COUNT, ncclFloat, ncclSum, world, stream);  // graph
    ncclReduce(metrics, metrics, 8, ncclFloat, ncclMax, 0, world, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&exec, graph);
    cudaGraphDestroy(graph);
  }

  int filler = getenv("FILLER") ? atoi(getenv("FILLER")) * (2 + rank) : 0;
  for (step = 0; step < STEPS; step++) {
    // Each rank's window then starts at another step.
    for (int i = 0; i < filler; i++) cudaFree(nullptr);
    if (!fixed && step >= BAD_STEP) alarm(3);  // as a scheduler ends a job that hangs
    if (exec) {
      if (!wrong("graph")) cudaGraphLaunch(exec, stream);
      cudaStreamSynchronize(stream);
      continue;
    }

    size_t count = wrong("count") ? COUNT / 2 : COUNT;
    ncclDataType_t type = wrong("type") ? ncclInt32 : ncclFloat;
    ncclRedOp_t op = wrong("operator") ? ncclMax : ncclSum;
    if (wrong("race")) cudaMemsetAsync(gradients, 0, COUNT * sizeof(float), side);
    ncclAllReduce(gradients, gradients, count, type, op, world, stream);  // count, type, operator, race
    settle(world);
    if (!wrong("skip")) ncclAllReduce(metrics, metrics, COUNT, ncclFloat, ncclSum, world, stream);  // skip
    settle(world);
    if (which != "skip") ncclBroadcast(weights, weights, COUNT, ncclFloat, wrong("root"), world, stream);  // root
    settle(world);

    if (splits) {
      for (ncclComm_t comm : {wrong("order") ? twin : world, wrong("order") ? world : twin, half}) {
        ncclAllReduce(metrics, metrics, 16, ncclFloat, ncclSum, comm, stream);  // order
        settle(comm);
      }
    }
    if (which == "send" || which == "non-blocking") {
      ncclGroupStart();
      ncclSend(gradients, COUNT, ncclFloat, (rank + 1) % ranks, world, stream);  // send
      if (!wrong("send")) ncclRecv(scratch, COUNT, ncclFloat, (rank + ranks - 1) % ranks, world, stream);
      ncclGroupEnd();
      settle(world);
    }
    cudaStreamSynchronize(stream);
  }

  if (exec) cudaGraphExecDestroy(exec);
  for (ncclComm_t comm : {half, twin, world}) {
    if (!comm) continue;
    ncclCommFinalize(comm);
    settle(comm);
    ncclCommDestroy(comm);
  }
  for (float *buffer : {gradients, weights, metrics, scratch}) cudaFree(buffer);
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  which = argv[1];
  ranks = atoi(argv[2]);
  fixed = argc > 3;
  auto *shared = (Shared *)mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  setenv("WORLD_SIZE", argv[2], 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  setenv("NCCL_IB_DISABLE", "1", 1);
  setenv("NCCL_RAS_ENABLE", "0", 1);
  setenv("NCCL_MAX_NCHANNELS", "1", 1);
  for (rank = 0; rank < ranks; rank++) {
    if (fork()) continue;
    alarm(45);  // ends NCCL's spinning kernels whatever becomes of the launcher
    setenv("RANK", std::to_string(rank).c_str(), 1);
    // NCCL lets ranks share a GPU only if each seems to be on its own host.
    setenv("NCCL_HOSTID", ("host" + std::to_string(rank)).c_str(), 1);
    if (rank == 0) shared->has_id = ncclGetUniqueId(&shared->id) == ncclSuccess;
    while (!shared->has_id) usleep(1000);
    run(shared->id);
    return 0;
  }
  int failed = 0;
  for (int status; wait(&status) > 0;) failed |= status != 0;
  return failed;
}
