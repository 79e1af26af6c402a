// An image upload passes the width where the height belongs.
#include "case.h"

int main() {
    size_t pitch, width = 1000, height = 600;
    void* image;
    std::vector<char> host(width * width);
    cudaMallocPitch(&image, &pitch, width, height); // cause: out-of-bounds
#ifndef FIXED
    height = width;
#endif
    SHOW(cuMemsetD2D8((CUdeviceptr)image, pitch, 0, width, height)); // expect: out-of-bounds
    cudaFree(image);
}
