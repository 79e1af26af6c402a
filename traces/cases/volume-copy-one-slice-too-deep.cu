// A halo exchange copies one slice past the end of a volume.
#include "case.h"

int main() {
    cudaPitchedPtr volume;
    cudaMalloc3D(&volume, make_cudaExtent(256, 64, 16)); // cause: out-of-bounds
    cudaMemcpy3DParms copy{};
    copy.srcPtr = make_cudaPitchedPtr(pinned(MB), 256, 256, 64);
    copy.dstPtr = volume;
    copy.extent = make_cudaExtent(256, 64, 2);
    copy.kind = cudaMemcpyHostToDevice;
    copy.dstPos.z = 15;
#ifdef FIXED
    copy.dstPos.z = 14;
#endif
    SHOW(cudaMemcpy3D(&copy)); // expect: out-of-bounds
    cudaFree(volume.ptr);
}
