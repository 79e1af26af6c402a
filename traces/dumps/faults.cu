// faults KIND SHAPE: 300 launches, of which the 173rd goes wrong because of what it finds on the device.
// Every launch of `visit` has the same parameters. Each launch is inside an NVTX range that gives its number.
// KIND: address, misaligned, shared, assert, trap, stack, hang or none.
// SHAPE: line, streams, threads, transfers, graph, forked or updated.
#include <cuda_runtime.h>
#include <nvtx3/nvToolsExt.h>

#include <cassert>
#include <cstdio>
#include <string>
#include <thread>
#include <vector>

enum Kind { ADDRESS, MISALIGNED, SHARED, ASSERT, TRAP, STACK, HANG, NONE };
constexpr int LAUNCHES = 300, CULPRIT = 173, STREAMS = 4;

// Each stream counts its own visits, and one count sets off the fault.
struct State {
  Kind kind;
  int visits, fatal_visit;
  float values[256];
};

__device__ __forceinline__ float read_at(const float* values, size_t index) {
  return values[index];  // address
}

__device__ __noinline__ int recurse(int depth) {
  volatile int frame[64];
  frame[depth % 64] = depth;
  return depth ? recurse(depth - 1) + frame[0] : 0;
}

__global__ void visit(State* state) {
  __shared__ float tile[64];
  bool is_fatal = state->visits + 1 == state->fatal_visit && blockIdx.x == 2 && threadIdx.x == 37;
  Kind kind = is_fatal ? state->kind : NONE;
  float value = read_at(state->values, kind == ADDRESS ? 1ull << 36 : threadIdx.x);
  value += *(float*)((char*)state->values + (kind == MISALIGNED));  // misaligned
  ((volatile float*)tile)[kind == SHARED ? 1 << 20 : threadIdx.x] = value;  // shared
  assert(kind != ASSERT);
  if (kind == TRAP) __trap();
  if (kind == STACK) value += recurse(1000);
  for (long long start = clock64(); kind == HANG && clock64() - start < 30'000'000'000;) {}  // hang
  state->values[blockIdx.x * 64 + threadIdx.x] = value;
}

__global__ void count(State* state) { state->visits++; }

static void launch(int number, State* state, cudaStream_t stream) {
  nvtxRangePushA(std::to_string(number).c_str());
  if (number % 2) visit<<<4, 64, 0, stream>>>(state);
  else count<<<1, 1, 0, stream>>>(state);
  nvtxRangePop();
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const std::string kinds[] = {"address", "misaligned", "shared", "assert", "trap", "stack", "hang"}, shape = argv[2];
  Kind kind = ADDRESS;
  while (kind < NONE && kinds[kind] != argv[1]) kind = Kind(kind + 1);
  bool is_graph = shape == "graph" || shape == "forked" || shape == "updated";
  int width = shape == "streams" || shape == "threads" || shape == "forked" ? STREAMS : 1;
  auto lane_of = [&](int number) { return (number - 1) / 2 % width; };

  cudaStream_t streams[STREAMS];
  State* states[STREAMS];
  for (int lane = 0; lane < width; lane++) {
    // A graph fails in its third launch.
    int earlier = (CULPRIT - 1) / 2 / width + (is_graph ? 2 * ((LAUNCHES / 2 - lane + width - 1) / width) : 0);
    State state = {kind, 0, lane == lane_of(CULPRIT) ? earlier + 1 : 0, {}};
    cudaStreamCreateWithFlags(&streams[lane], cudaStreamNonBlocking);
    cudaMalloc(&states[lane], sizeof state);
    cudaMemcpy(states[lane], &state, sizeof state, cudaMemcpyHostToDevice);
  }
  char *scratch, *pinned;
  cudaMalloc(&scratch, 2 << 20);
  cudaMallocHost(&pinned, 1 << 20);
  cudaDeviceSynchronize();

  auto submit = [&](int only_lane) {
    for (int number = 1; number <= LAUNCHES; number++) {
      int lane = lane_of(number);
      if (only_lane >= 0 && lane != only_lane) continue;
      if (shape == "transfers" && number % 30 == 0) {
        cudaMemsetAsync(scratch, 0, number % 60 ? 1 << 20 : 64, streams[lane]);
        cudaMemcpyAsync(scratch, scratch + (1 << 20), 1024, cudaMemcpyDeviceToDevice, streams[lane]);
        cudaMemcpyAsync(scratch, pinned, 1 << 20, cudaMemcpyHostToDevice, streams[lane]);
      }
      launch(number, states[lane], streams[lane]);
    }
  };
  auto capture = [&] {
    cudaGraph_t graph;
    cudaEvent_t event;
    cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal);
    cudaEventRecord(event, streams[0]);
    for (int lane = 1; lane < width; lane++) cudaStreamWaitEvent(streams[lane], event);
    submit(-1);
    for (int lane = 1; lane < width; lane++) {
      cudaEventRecord(event, streams[lane]);
      cudaStreamWaitEvent(streams[0], event);
    }
    cudaStreamEndCapture(streams[0], &graph);
    return graph;
  };

  if (is_graph) {
    cudaGraphExec_t exec;
    cudaGraphExecUpdateResultInfo info;
    cudaGraphInstantiate(&exec, capture(), 0);
    if (shape == "updated") cudaGraphExecUpdate(exec, capture(), &info);
    for (int run = 0; run < 5; run++) cudaGraphLaunch(exec, streams[0]);
  } else if (shape == "threads") {
    std::vector<std::thread> threads;
    for (int lane = 0; lane < width; lane++) threads.emplace_back(submit, lane);
    for (auto& thread : threads) thread.join();
  } else submit(-1);
  cudaError_t result = cudaDeviceSynchronize();
  puts(cudaGetErrorName(result));
  return result != cudaSuccess;
}
