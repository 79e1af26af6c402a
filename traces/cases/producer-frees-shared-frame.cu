// A producer frees a frame as soon as the consumer has opened it.
#include "case.h"

int main() {
    int down[2], up[2];
    char byte = 0;
    cudaIpcMemHandle_t handle;
    if (pipe(down) || pipe(up)) return 1;
    if (fork() == 0) {
        void* frame;
        read(down[0], &handle, sizeof handle);
        SHOW(cudaIpcOpenMemHandle(&frame, handle, cudaIpcMemLazyEnablePeerAccess)); // cause: ipc-lifetime
#ifndef FIXED
        write(up[1], &byte, 1);
        usleep(200000);
#endif
        SHOW(cudaIpcCloseMemHandle(frame));
        write(up[1], &byte, 1);
        return 0;
    }
    float* frame = device(4 * MB);
    cudaIpcGetMemHandle(&handle, frame);
    write(down[1], &handle, sizeof handle);
    read(up[0], &byte, 1);
    SHOW(cudaFree(frame)); // expect: ipc-lifetime
    wait(nullptr);
}
