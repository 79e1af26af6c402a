// Each marked line makes one runtime call, in the order of the file.
#include <memory>

extern "C" int cudaFree(void *);
extern "C" int cudaMemcpyAsync_ptsz(void);

static inline __attribute__((always_inline)) void inlined(void *p) {
  cudaFree(p);  // here: cudaFree
}

extern "C" __attribute__((noinline)) int cudaCopyChecked() {
  return 1 + cudaMemcpyAsync_ptsz();  // here: cudaMemcpyAsync
}

int main(int count, char **) {
  inlined(&count);
  cudaCopyChecked();
  std::unique_ptr<int, int (*)(void *)> owner(&count, cudaFree);
  owner.reset();  // here: cudaFree
}
