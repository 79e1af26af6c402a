// A buffer class without a copy constructor is passed by value.
#include "case.h"

struct Buffer {
    float* data = nullptr;
    Buffer() { cudaMalloc(&data, MB); }
    ~Buffer() { SHOW(cudaFree(data)); } // expect: double-free
};
#ifdef FIXED
static void fill(const Buffer& buffer) { cudaMemset(buffer.data, 0, MB); }
#else
static void fill(Buffer buffer) { cudaMemset(buffer.data, 0, MB); }
#endif
int main() {
    for (int i = 0; i < 3; i++) { Buffer buffer; fill(buffer); }
}
