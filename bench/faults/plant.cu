// plant RUNS SEED: in each of RUNS forked processes, one of many tiny kernels on two streams faults through data on the
// device. Prints a line of JSON for each: which launch that was. Runs differ in how the streams are fed and ordered.
#include <cuda_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <random>
#include <thread>
#include <vector>

constexpr int LAUNCHES = 4000, AT_ONCE = 4;

struct Lane {
  cudaStream_t stream;
  long *indexes;  // the first counts the lane's launches
};

template <int LANE>
__global__ void tiny(long *indexes, int *table) {
  table[indexes[++indexes[0]]] = LANE;
}

void launch(const Lane *lanes, int lane, int *table) {
  (lane ? tiny<1> : tiny<0>)<<<1, 1, 0, lanes[lane].stream>>>(lanes[lane].indexes, table);
}

void plant(int run, int seed) {
  static const char *const loads[] = {"one thread", "two threads", "events", "default stream"};
  std::mt19937 chance(seed);
  int load = run % 4, faulty_lane = chance() % 2, faulty = chance() % LAUNCHES, *table;
  printf("{\"pid\": %d, \"load\": \"%s\", \"kernel\": \"tinyILi%dE\", \"launch\": %d}\n", getpid(), loads[load],
         faulty_lane, faulty);
  fflush(stdout);

  Lane lanes[2] = {};
  cudaEvent_t event;
  cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
  cudaMalloc(&table, sizeof *table);
  for (int lane = 0; lane < 2; lane++) {
    std::vector<long> indexes(LAUNCHES + 1);
    if (lane == faulty_lane) indexes[faulty + 1] = 1L << 40;
    if (lane || load != 3) cudaStreamCreate(&lanes[lane].stream);
    cudaMalloc(&lanes[lane].indexes, indexes.size() * sizeof(long));
    cudaMemcpy(lanes[lane].indexes, indexes.data(), indexes.size() * sizeof(long), cudaMemcpyHostToDevice);
  }
  cudaDeviceSynchronize();

  std::thread other([&] {
    for (int i = 0; load == 1 && i < LAUNCHES; i++) launch(lanes, 1, table);
  });
  for (int i = 0; i < LAUNCHES; i++) {
    launch(lanes, 0, table);
    if (load == 2 && i % 16 == 0) {
      cudaEventRecord(event, lanes[i / 16 % 2].stream);
      cudaStreamWaitEvent(lanes[1 - i / 16 % 2].stream, event);
    }
    if (load != 1) launch(lanes, 1, table);
  }
  other.join();
  _exit(cudaDeviceSynchronize() == cudaSuccess);
}

int main(int, char **argv) {
  for (int run = 0; run < atoi(argv[1]); run++) {
    if (run >= AT_ONCE) wait(nullptr);
    if (fork() == 0) plant(run, atoi(argv[2]) + run);
  }
  while (wait(nullptr) > 0) continue;
}
