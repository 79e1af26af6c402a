// The program's threads. The main thread only tells them when to run.
#include <condition_variable>
#include <thread>

#include "actions.h"

namespace {

struct Worker {
  std::thread thread;
  std::condition_variable_any wake;
  const std::function<void()> *task = nullptr;
  bool stopping = false;
};

Worker workers[kThreads];
std::condition_variable_any done;
thread_local int ownNumber = -1;

void work(int number) {
  std::lock_guard<std::mutex> guard(stateLock);
  Worker &self = workers[number];
  ownNumber = number;
  journal::nameThread(number + 1);
  for (;;) {
    self.wake.wait(stateLock, [&] { return self.task || self.stopping; });
    if (!self.task) return;
    journal::nameAction("housekeeping");
    (*self.task)();
    returnBorrowed();
    self.task = nullptr;
    done.notify_one();
  }
}

void assign(int number, const std::function<void()> &task) {
  Worker &worker = workers[number];
  worker.task = &task;
  if (!worker.thread.joinable()) worker.thread = std::thread(work, number);
  worker.wake.notify_one();
}

void awaitAll() {
  done.wait(stateLock, [] { return std::none_of(workers, workers + kThreads, [](Worker &w) { return w.task; }); });
}

}  // namespace

int threadNumber() { return ownNumber; }

void runOn(int thread, const std::function<void()> &task) {
  assign(thread, task);
  awaitAll();
}

void runOnAll(const std::function<void()> &task) {
  for (int thread = 0; thread < kThreads; thread++) assign(thread, task);
  awaitAll();
}

void replaceThread(int thread) {
  Worker &worker = workers[thread];
  if (!worker.thread.joinable()) return;
  worker.stopping = true;
  worker.wake.notify_one();
  stateLock.unlock();
  worker.thread.join();
  stateLock.lock();
  worker.stopping = false;
}

void stopWorkers() {
  for (int thread = 0; thread < kThreads; thread++) replaceThread(thread);
}
