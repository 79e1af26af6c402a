// The two functions of PyTorch's autograd engine that the recorder follows, under their real names.
#pragma once

#include <functional>
#include <memory>
#include <vector>

namespace torch::autograd {

struct Node {
  virtual ~Node() = default;
  std::function<void()> apply;
};

struct GraphTask {
  std::vector<std::shared_ptr<Node>> nodes;
  std::function<void()> at_end = [] {};
  bool on_worker = true;
};

struct InputBuffer {};
struct ReadyQueue {};

struct Engine {
  virtual std::shared_ptr<int> execute_with_graph_task(const std::shared_ptr<GraphTask> &, std::shared_ptr<Node>,
                                                       InputBuffer &&);
  void evaluate_function(std::shared_ptr<GraphTask> &, Node *, InputBuffer &, const std::shared_ptr<ReadyQueue> &);
};

// Returns how many nodes threw.
int backward(GraphTask task);

void forward(const std::function<void()> &operation);

}  // namespace torch::autograd
