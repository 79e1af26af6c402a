// An engine whose one worker thread takes a node from each pass in turn.
#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "engine.h"

namespace torch::autograd {

static std::mutex mutex;
static auto &ready = *new std::condition_variable;
static auto &queue = *new std::deque<std::packaged_task<void()>>;
static thread_local bool is_worker;

static void work() {
  is_worker = true;
  for (;;) {
    std::unique_lock lock(mutex);
    ready.wait(lock, [] { return !queue.empty(); });
    auto job = std::move(queue.front());
    queue.pop_front();
    lock.unlock();
    job();
  }
}

static void run(bool on_worker, std::function<void()> function) {
  if (!on_worker || is_worker) return function();
  static bool started = (std::thread(work).detach(), true);
  std::unique_lock lock(mutex);
  auto done = queue.emplace_back(function).get_future();
  lock.unlock();
  if (started) ready.notify_one();
  done.get();
}

void Engine::evaluate_function(std::shared_ptr<GraphTask> &, Node *node, InputBuffer &,
                               const std::shared_ptr<ReadyQueue> &) {
  node->apply();
}

std::shared_ptr<int> Engine::execute_with_graph_task(const std::shared_ptr<GraphTask> &given, std::shared_ptr<Node>,
                                                     InputBuffer &&inputs) {
  auto task = given;
  auto failures = std::make_shared<int>();
  for (auto &node : task->nodes) {
    try {
      run(task->on_worker, [&] { evaluate_function(task, node.get(), inputs, nullptr); });
    } catch (const std::exception &) {
      ++*failures;
    }
  }
  run(task->on_worker, task->at_end);
  return failures;
}

int backward(GraphTask task) {
  static Engine *engine = new Engine;
  return *engine->execute_with_graph_task(std::make_shared<GraphTask>(task), nullptr, {});
}

void forward(const std::function<void()> &operation) { operation(); }

}  // namespace torch::autograd
