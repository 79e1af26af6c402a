// Each marked line makes one runtime call, in the order of the file.
__global__ void plain(int *p) { *p = 1; }
extern "C" __global__ void unmangled(int *p) { *p = 1; }
static __global__ void internal(int *p) { *p = 1; }
namespace {
__global__ void anonymous(int *p) { *p = 1; }
}  // namespace
namespace gpu {
template <class T, int N>
__global__ void fill(T *p) {
  *p = N;
}
__global__ void scale(int *p) { *p = 1; }
}  // namespace gpu

static void launch_from_helper(int *p) {
  plain<<<1, 1>>>(p);  // here: cudaLaunchKernel
}

void scale(int *p) {
  gpu::scale<<<1, 1>>>(p);  // here: cudaLaunchKernel
}

void plain(int *p, int blocks) {
  plain<<<blocks, 1>>>(p);  // here: cudaLaunchKernel
}

int main() {
  int *p = nullptr;
  launch_from_helper(p);
  scale(p);
  plain(p, 2);
  cudaMalloc(&p, 4);               // here: cudaMalloc
  plain<<<1, 1>>>(p);              // here: cudaLaunchKernel
  unmangled<<<1, 1>>>(p);          // here: cudaLaunchKernel
  internal<<<1, 1>>>(p);           // here: cudaLaunchKernel
  anonymous<<<1, 1>>>(p);          // here: cudaLaunchKernel
  gpu::fill<int, 3><<<1, 1>>>(p);  // here: cudaLaunchKernel
  cudaFree(p);                     // here: cudaFree
}
