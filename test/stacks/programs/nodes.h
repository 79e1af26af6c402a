#pragma once

#include "engine.h"

namespace torch::autograd {

std::function<void()> freeing(int number);

std::shared_ptr<Node> mul(std::function<void()> apply);
std::shared_ptr<Node> add(std::function<void()> apply);
std::shared_ptr<Node> custom(std::function<void()> apply);
std::shared_ptr<Node> checkpoint(int inner, int after);
std::shared_ptr<Node> throwing();

}  // namespace torch::autograd
