// A comment lists the numbers that the line's pass frees, each with its node.
#include <string>
#include <thread>

#include "nodes.h"

extern "C" int cuInit(unsigned), cuModuleGetFunction(void **, void *, const char *);

using namespace torch::autograd;

// Enough new texts for a window to begin another epoch of definitions, and to drop the last.
static void define_much() {
  void *function;
  for (int i = 0; i < 40000; i++) {
    std::string name = i < 1500 ? std::to_string(i) + std::string(10000, 'x') : "same";
    cuModuleGetFunction(&function, nullptr, name.c_str());
  }
}

static void repeat_first() {
  cuInit(0);
  for (int i = 0; i < 50; i++) backward({{mul(freeing(20)), add(freeing(21))}});  // 20 MulBackward0, 21 AddBackward0
}

static void repeat_second() {
  cuInit(0);
  for (int i = 0; i < 50; i++) backward({{mul(freeing(22)), add(freeing(23))}});  // 22 MulBackward0, 23 AddBackward0
}

int main(int count, char **) {
  forward([] { cuInit(0); });
  if (count > 1) return backward({{mul(define_much), add(freeing(30))}});  // 30 AddBackward0
  backward({{mul(freeing(1)), add(freeing(2))}, freeing(3)});              // 1 MulBackward0, 2 AddBackward0, 3 none
  backward({{mul(freeing(4)), custom(freeing(5))}});                       // 4 MulBackward0, 5 DoubleBackward
  backward({{checkpoint(6, 7)}});                                          // 6 MulBackward0, 7 AddBackward0
  int failures = backward({{add(freeing(8)), throwing()}, [] {}, false});  // 8 AddBackward0
  freeing(9)();                                                            // 9 none
  std::thread first(repeat_first), second(repeat_second);
  first.join();
  second.join();
  return failures != 1;
}
