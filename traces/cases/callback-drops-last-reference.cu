// A completion callback deletes the request, whose destructor frees pinned memory.
#include "case.h"

struct Request {
    float* staging = pinned(MB);
    ~Request() { SHOW(cudaFreeHost(staging)); } // expect: call-in-callback
};
static void done(cudaStream_t, cudaError_t, void* request) {
#ifndef FIXED
    delete static_cast<Request*>(request);
#endif
}
int main() {
    cudaStream_t s = stream();
    auto* request = new Request;
    cudaMemcpyAsync(device(MB), request->staging, MB, cudaMemcpyHostToDevice, s);
    cudaStreamAddCallback(s, done, request, 0); // cause: call-in-callback
    cudaStreamSynchronize(s);
#ifdef FIXED
    delete request;
#endif
}
