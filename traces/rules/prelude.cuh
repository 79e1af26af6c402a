// What the examples on the rules' pages take for granted.
#include <cuda.h>
#include <nccl.h>
#include <nvtx3/nvToolsExt.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

__global__ void touch(float *values) { values[0] += 1; }

__global__ void spin(unsigned milliseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < milliseconds * 1'000'000ull);
}

// Forks until there are `count` ranks, which share the GPU, and gives each its rank. The first process only waits.
int startRanks(int count, ncclComm_t *comm) {
  int channel[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, channel);
  setenv("WORLD_SIZE", std::to_string(count).c_str(), 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  setenv("NCCL_IB_DISABLE", "1", 1);
  setenv("NCCL_RAS_ENABLE", "0", 1);
  setenv("NCCL_MAX_NCHANNELS", "1", 1);
  for (int rank = 0; rank < count; rank++) {
    if (fork()) continue;
    setenv("RANK", std::to_string(rank).c_str(), 1);
    // NCCL lets ranks share a GPU only if each seems to be on its own host.
    setenv("NCCL_HOSTID", ("host" + std::to_string(rank)).c_str(), 1);
    ncclUniqueId id;
    if (rank == 0) ncclGetUniqueId(&id);
    for (int other = 1; rank == 0 && other < count; other++) write(channel[0], &id, sizeof id);
    if (rank > 0) read(channel[1], &id, sizeof id);
    ncclCommInitRank(comm, count, id, rank);
    return rank;
  }
  while (wait(nullptr) > 0);
  exit(0);
}
