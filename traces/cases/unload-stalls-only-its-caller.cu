// Unloading a plugin waits for a kernel. Another thread pins memory meanwhile, which is slow by itself.
#include "case.h"

int main() {
    cudaStream_t s = stream();
    float* state = device(MB);
    CUmodule plugin;
    SHOW(cuModuleLoadData(&plugin, ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry noop() { ret; }\n"));
    work<<<1, 1, 0, s>>>(state, 300); // cause: implicit-sync
    std::thread small([] { usleep(10000), pinned(64 * MB); });
    std::thread large([] { usleep(270000), pinned(1024 * MB); });
#ifdef FIXED
    cudaStreamSynchronize(s);
#endif
    cuModuleUnload(plugin); // expect: implicit-sync
    small.join();
    large.join();
}
