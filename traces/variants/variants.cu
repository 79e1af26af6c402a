// Ways into the same trouble as the rules' examples, and correct programs that look like them. Run as `variants NAME`.
// A name that starts with "ok-" is correct. In the others, a comment names the rule at the line where it is reported.
#include <cuda_runtime.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <cstdint>
#include <cstdio>
#include <map>
#include <string>

__device__ unsigned long long now() { unsigned long long t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
__global__ void spin(unsigned ms) { for (auto start = now(); now() - start < ms * 1000000ull;) {} }
__global__ void touch(float *data) { data[threadIdx.x] += 1; }
__global__ void add(float *sum, const float *term) { sum[threadIdx.x] += term[threadIdx.x]; }

static std::map<std::string, void (*)()> ways;
#define WAY(id, name) static void id(); static bool id##_listed = (ways[name] = id); static void id()

static cudaStream_t stream(unsigned flags = cudaStreamNonBlocking) { cudaStream_t s; cudaStreamCreateWithFlags(&s, flags); return s; }
static float *buffer(size_t bytes = 4096) { float *p; cudaMalloc(&p, bytes); return p; }
static void load() { float *p = buffer(); spin<<<1, 1>>>(0); touch<<<1, 32>>>(p); add<<<1, 32>>>(p, p); cudaDeviceSynchronize(); cudaFree(p); }
static void replay(cudaStream_t s, int times = 3) {
  cudaGraph_t graph;
  cudaGraphExec_t exec;
  cudaStreamEndCapture(s, &graph);
  cudaGraphInstantiate(&exec, graph);
  while (times--) cudaGraphLaunch(exec, s);
  cudaStreamSynchronize(s);
}

// The last error
WAY(stale_query, "stale-query") {
  float *data = buffer();
  cudaDeviceProp properties;
  cudaGetDeviceProperties(&properties, 64);
  touch<<<1, 32>>>(data);
  cudaPeekAtLastError();  // stale-error
}
WAY(stale_launch, "stale-launch") {
  float *data = buffer();
  touch<<<1, 4096>>>(data);
  add<<<1, 32>>>(data, data);
  cudaGetLastError();  // stale-error
}
WAY(cleared, "ok-error-cleared") {
  float *data;
  if (cudaMalloc(&data, 1ull << 42) != cudaSuccess) {
    size_t free, total;
    cudaMemGetInfo(&free, &total);
    cudaGetLastError();
    data = buffer();
  }
  touch<<<1, 32>>>(data);
  cudaGetLastError();
}
WAY(cleared_late, "ok-error-cleared-before-launch") {
  float *data;
  if (cudaMalloc(&data, 1ull << 42) != cudaSuccess) data = buffer();
  cudaMemset(data, 0, 4096);
  cudaGetLastError();
  touch<<<1, 32>>>(data);
  cudaGetLastError();
}
WAY(not_ready, "ok-error-not-ready") {
  cudaStream_t s = stream();
  spin<<<1, 1, 0, s>>>(2);
  cudaStreamQuery(s);
  spin<<<1, 1, 0, s>>>(0);
  cudaGetLastError();
}

// IPC: the importer reads at `read` from what it opened, or asks for a kernel there.
static void share(size_t exported, size_t read, bool kernel) {
  int channel[2];
  cudaIpcMemHandle_t handle;
  char *base, first;
  socketpair(AF_UNIX, SOCK_STREAM, 0, channel);
  if (fork() == 0) {
    recv(channel[1], &handle, sizeof handle, MSG_WAITALL);
    cudaIpcOpenMemHandle((void **)&base, handle, cudaIpcMemLazyEnablePeerAccess);
    if (kernel) touch<<<1, 32>>>((float *)(base + read));
    else cudaMemcpy(&first, base + read, 1, cudaMemcpyDeviceToHost);
    cudaDeviceSynchronize();
    cudaIpcCloseMemHandle(base);
    _exit(0);
  }
  base = (char *)buffer(4 << 20);
  cudaIpcGetMemHandle(&handle, base + exported);  // ipc-interior-pointer
  send(channel[0], &handle, sizeof handle, 0);
  wait(nullptr);
  cudaFree(base);
}
WAY(ipc_kernel, "ipc-kernel") { share(1 << 20, 0, true); }
WAY(ipc_offset, "ok-ipc-offset-sent") { share(1 << 20, 1 << 20, true); }
WAY(ipc_base, "ok-ipc-base") { share(0, 0, false); }

// Pools
static void churn(cudaMemPool_t pool, int rounds, bool syncs) {
  cudaStream_t s = stream();
  cudaEvent_t done;
  cudaEventCreate(&done);
  while (rounds--) {
    float *scratch;
    cudaMallocFromPoolAsync(&scratch, 256 << 20, pool, s);  // pool-release-stall
    touch<<<1, 32, 0, s>>>(scratch);
    cudaFreeAsync(scratch, s);
    cudaEventRecord(done, s);
    if (syncs) cudaEventSynchronize(done);
  }
  cudaStreamSynchronize(s);
}
static cudaMemPool_t pool(uint64_t threshold) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  cudaMemPool_t made;
  cudaMemPoolCreate(&made, &properties);
  if (threshold) cudaMemPoolSetAttribute(made, cudaMemPoolAttrReleaseThreshold, &threshold);
  return made;
}
WAY(pool_own, "pool-event") { churn(pool(0), 40, true); }
WAY(pool_low, "pool-low-threshold") { churn(pool(32 << 20), 40, true); }
WAY(pool_high, "ok-pool-threshold") { churn(pool(1 << 30), 40, true); }
WAY(pool_unsynced, "ok-pool-no-sync") { churn(pool(0), 40, false); }

// Captures
WAY(escape_memset, "escape-memset") {
  float *sum = buffer(), *term = buffer();
  cudaStream_t s = stream(), side = stream();
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(sum, 0, 4096, side);  // work-escapes-capture
  add<<<1, 32, 0, s>>>(sum, term);
  replay(s);
}
WAY(escape_joined, "ok-capture-forks") {
  float *sum = buffer();
  cudaStream_t s = stream(), side = stream();
  cudaEvent_t edge;
  cudaEventCreate(&edge);
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  cudaEventRecord(edge, s);
  cudaStreamWaitEvent(side, edge);
  cudaMemsetAsync(sum, 0, 4096, side);
  cudaEventRecord(edge, side);
  cudaStreamWaitEvent(s, edge);
  touch<<<1, 32, 0, s>>>(sum);
  replay(s);
}
WAY(escape_other, "ok-capture-beside-other-work") {
  float *sum = buffer(), *other = buffer();
  cudaStream_t s = stream(), side = stream();
  cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
  touch<<<1, 32, 0, side>>>(other);
  touch<<<1, 32, 0, s>>>(sum);
  replay(s);
}
WAY(escape_constant, "ok-capture-fills-constant") {
  float *sum = buffer(), table[32] = {};
  cudaStream_t s = stream(), side = stream();
  cudaStreamBeginCapture(s, cudaStreamCaptureModeRelaxed);
  float *term = buffer();
  cudaMemcpyAsync(term, table, sizeof table, cudaMemcpyHostToDevice, side);
  cudaStreamSynchronize(side);
  add<<<1, 32, 0, s>>>(sum, term);
  replay(s);
}

// The legacy stream as a tie
static void tie(unsigned flags, bool records) {
  load();
  float *a = buffer(), *b = buffer();
  cudaStream_t slow = stream(flags), quick = stream(flags);
  cudaEvent_t mark;
  cudaEventCreate(&mark);
  spin<<<1, 1, 0, slow>>>(150);
  if (records) cudaEventRecord(mark);  // default-stream-stall
  else cudaMemset(a, 0, 4096);         // default-stream-stall
  touch<<<1, 32, 0, quick>>>(b);
  cudaStreamSynchronize(quick);
  cudaStreamSynchronize(slow);
}
WAY(tie_memset, "tie-memset") { tie(cudaStreamDefault, false); }
WAY(tie_record, "tie-event") { tie(cudaStreamDefault, true); }
WAY(tie_none, "ok-tie-non-blocking") { tie(cudaStreamNonBlocking, false); }
__global__ void produce(float *data, unsigned ms) { for (auto start = now(); now() - start < ms * 1000000ull;) {} *data = 1; }
WAY(tie_meant, "ok-tie-carries-data") {
  load();
  float *a = buffer(), *b = buffer();
  cudaStream_t first = stream(0), second = stream(0);
  produce<<<1, 1, 0, first>>>(a, 150);
  add<<<1, 32>>>(b, a);
  touch<<<1, 32, 0, second>>>(b);
  cudaStreamSynchronize(second);
}

// What a graph allocates
static void allocating_graph(bool frees, bool stale, unsigned long long flags = 0) {
  cudaStream_t s = stream();
  for (int round = 0; round < 6; round++) {
    float *result;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&result, 8 << 20, s);  // leak
    touch<<<1, 32, 0, s>>>(result);
    if (stale) cudaFreeAsync(result, s);
    cudaStreamEndCapture(s, &graph);
    cudaGraphInstantiate(&exec, graph, flags);
    cudaGraphLaunch(exec, s);
    if (flags) cudaGraphLaunch(exec, s);
    if (stale && round == 5) cudaMemsetAsync(result, 0, 128, s);  // use-after-free
    if (frees) cudaFreeAsync(result, s);
    cudaStreamSynchronize(s);
    cudaGraphExecDestroy(exec);
    cudaGraphDestroy(graph);
  }
}
WAY(graph_leak, "graph-leak") { allocating_graph(false, false); }
WAY(graph_stale, "graph-stale") { allocating_graph(false, true); }
WAY(graph_freed, "ok-graph-freed-outside") { allocating_graph(true, false); }
WAY(graph_auto, "ok-graph-auto-free") { allocating_graph(true, false, cudaGraphInstantiateFlagAutoFreeOnLaunch); }

// Pinned buffers: `count` of them take turns, and `before` runs ahead of each refill.
template <class Before> static void upload(int count, bool refills, cudaMemcpyKind kind, Before before) {
  static float registered[2][1 << 16] __attribute__((aligned(4096)));
  cudaHostRegister(registered, sizeof registered, 0);
  float *batch = buffer(sizeof registered[0]);
  cudaStream_t s = stream();
  cudaEvent_t sent[2];
  for (auto &event : sent) cudaEventCreate(&event);
  for (int round = 0; round < 6; round++) {
    float *staging = registered[round % count];
    before(s, sent[round % count], staging, batch);
    if (refills) for (float &value : registered[round % count]) value = round;
    cudaMemcpyAsync(batch, staging, sizeof registered[0], kind, s);  // host-buffer-race
    cudaEventRecord(sent[round % count], s);
    touch<<<1, 32, 0, s>>>(batch);
    spin<<<1, 1, 0, s>>>(1);
  }
  cudaStreamSynchronize(s);
}
WAY(upload_two, "upload-two-buffers") { upload(2, true, cudaMemcpyDefault, [](auto...) {}); }
WAY(upload_waits, "ok-upload-waits") { upload(2, true, cudaMemcpyDefault, [](auto, auto sent, auto...) { cudaEventSynchronize(sent); }); }
WAY(upload_polls, "ok-upload-polls") { upload(1, true, cudaMemcpyHostToDevice, [](auto, auto sent, auto...) { while (cudaEventQuery(sent)) {} }); }
WAY(upload_same, "ok-upload-unchanged") { upload(1, false, cudaMemcpyHostToDevice, [](auto...) {}); }
WAY(upload_back, "ok-upload-round-trip") {
  upload(1, false, cudaMemcpyHostToDevice, [](auto s, auto, float *staging, float *batch) {
    cudaMemcpyAsync(staging, batch, 4096, cudaMemcpyDeviceToHost, s);
    usleep(1500);
  });
}
WAY(upload_filled, "ok-upload-filled-by-callback") {
  upload(1, false, cudaMemcpyHostToDevice, [](auto s, auto, float *staging, auto) {
    cudaLaunchHostFunc(s, [](void *first) { *(float *)first += 1; }, staging);
    usleep(1500);
  });
}

int main(int argc, char **argv) {
  if (argc > 1) ways.at(argv[1])();
  else for (auto &way : ways) puts(way.first.c_str());
}
