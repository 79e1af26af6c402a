// Correct programs whose calls differ from run to run. The first argument names one.
#include <atomic>
#include <random>
#include <string>

#include "../cases/case.h"

static unsigned random_below(unsigned limit) { return std::random_device()() % limit; }

// Reads a kernel's progress until it is done.
static void polling_loop() {
  float *data = device(MB), *progress = pinned(sizeof(float));
  cudaStream_t compute = stream(), monitor = stream();
  cudaEvent_t done = event();
  work<<<1, 1, 0, compute>>>(data, 20);
  cudaEventRecord(done, compute);
  while (cudaEventQuery(done)) {
    cudaMemcpyAsync(progress, data + 1, sizeof(float), cudaMemcpyDeviceToHost, monitor);
    usleep(random_below(2000));
  }
  cudaDeviceSynchronize();
}

// 64 tasks go to whichever worker is free. Each worker has a stream.
static void workers(int count) {
  constexpr int TASKS = 64;
  float* data = device(TASKS * MB);
  std::atomic<int> next{0};
  std::vector<std::thread> pool;
  for (int i = 0; i < count; i++)
    pool.emplace_back([&] {
      cudaStream_t own = stream();
      for (int task; (task = next++) < TASKS;) {
        work<<<1 + task, 1, 0, own>>>(data + task, 0);
        cudaStreamSynchronize(own);
      }
      cudaStreamDestroy(own);
    });
  for (auto& worker : pool) worker.join();
}

// Tasks of three kinds in random order, so that any of them may be a worker's first call.
static void mixed_tasks() {
  constexpr int TASKS = 12;
  float *data = device(TASKS * MB), *host = pinned(TASKS * MB);
  cudaStream_t queue = stream();
  std::atomic<int> next{0};
  const int first = random_below(TASKS);
  std::vector<std::thread> pool;
  for (int i = 0; i < 2; i++)
    pool.emplace_back([&] {
      for (int turn; (turn = next++) < TASKS; usleep(2000)) {
        const int task = (first + turn) % TASKS;
        if (task % 3 == 0) cudaMemsetAsync(data + task, 0, sizeof(float), queue);
        if (task % 3 == 1) cudaMemcpyAsync(data + task, host, sizeof(float), cudaMemcpyHostToDevice, queue);
        if (task % 3 == 2) cudaFreeHost(pinned(MB));
      }
    });
  for (auto& worker : pool) worker.join();
  cudaDeviceSynchronize();
}

// Takes the first event that is free, or else makes another.
static void event_pool() {
  std::vector<cudaEvent_t> pool;
  cudaStream_t queue = stream();
  for (int task = 0; task < 24; task++, usleep(1500)) {
    size_t at = 0;
    while (at < pool.size() && cudaEventQuery(pool[at])) at++;
    if (at == pool.size()) pool.push_back(event());
    work<<<1, 1, 0, queue>>>(nullptr, random_below(4));
    cudaEventRecord(pool[at], queue);
  }
  cudaStreamSynchronize(queue);
  for (cudaEvent_t each : pool) cudaEventDestroy(each);
}

// Gives each task to whichever stream is idle.
static void first_ready() {
  cudaStream_t lanes[] = {stream(), stream(), stream()};
  for (int task = 0, lane = 0; task < 24; task++) {
    for (; cudaStreamQuery(lanes[lane]); lane = (lane + 1) % 3) usleep(300);
    work<<<1, 1, 0, lanes[lane]>>>(nullptr, 1 + random_below(4));
  }
  cudaDeviceSynchronize();
}

// The process may exit while a thread waits.
static void exit_during_call() {
  cudaStream_t queue = stream();
  work<<<1, 1, 0, queue>>>(nullptr, 300);
  std::thread([queue] { cudaStreamSynchronize(queue); }).detach();
  usleep(random_below(2) ? 100000 : 1500000);
}

int main(int, char** argv) {
  const std::string name = argv[1];
  if (name == "polling-loop") polling_loop();
  if (name == "workers") workers(atoi(argv[2]));
  if (name == "mixed-tasks") mixed_tasks();
  if (name == "event-pool") event_pool();
  if (name == "first-ready") first_ready();
  if (name == "exit-during-call") exit_during_call();
}
