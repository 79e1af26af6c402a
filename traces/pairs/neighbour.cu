// Another process on the GPU, which only starts and exits.
#include <cuda_runtime.h>

int main() {
  void* block;
  for (int i = 0; i < 4; i++) cudaMalloc(&block, 64 << 20);
}
