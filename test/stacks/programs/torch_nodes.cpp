// Nodes, which like PyTorch's own are no code of the user's. Each frees the number that it is given.
#include "nodes.h"

#include <cstdint>
#include <stdexcept>

extern "C" int cuMemFree_v2(uint64_t);

namespace torch::autograd {

namespace generated {
struct MulBackward0 : Node {};
struct AddBackward0 : Node {};
}  // namespace generated

// As much of a Python object and its class as the recorder reads.
struct PyNode : Node {
  const void *type[4] = {nullptr, nullptr, nullptr, "DoubleBackward"};
  const void *context[64] = {nullptr, type, nullptr, this};
  const void *object = context;
};

template <typename Kind>
static std::shared_ptr<Node> node(std::function<void()> apply) {
  auto made = std::make_shared<Kind>();
  made->apply = apply;
  return made;
}

std::function<void()> freeing(int number) {
  return [=] { cuMemFree_v2(number); };
}

std::shared_ptr<Node> mul(std::function<void()> apply) { return node<generated::MulBackward0>(apply); }
std::shared_ptr<Node> add(std::function<void()> apply) { return node<generated::AddBackward0>(apply); }
std::shared_ptr<Node> custom(std::function<void()> apply) { return node<PyNode>(apply); }

std::shared_ptr<Node> checkpoint(int inner, int after) {
  return add([=] {
    backward({{mul(freeing(inner))}});
    freeing(after)();
  });
}

std::shared_ptr<Node> throwing() {
  return mul([] { throw std::runtime_error("a node failed"); });
}

}  // namespace torch::autograd
