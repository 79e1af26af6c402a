// A device_vector is destroyed after cudaDeviceReset at the end of main.
#include "case.h"

#include <thrust/device_malloc.h>
#include <thrust/device_free.h>
int main() {
    auto values = thrust::device_malloc<int>(1000);
#ifndef FIXED
    cudaDeviceReset(); // cause: free-after-context-loss
#endif
    try {
        thrust::device_free(values); // expect: free-after-context-loss
    } catch (...) {}
}
