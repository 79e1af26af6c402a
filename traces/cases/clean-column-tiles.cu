// Two streams fill the left and right halves of one pitched image.
#include "case.h"

int main() {
    char* image; size_t pitch;
    cudaMallocPitch(&image, &pitch, 2048, 256);
    char* host = (char*)pinned(MB);
    cudaStream_t s[2] = {stream(), stream()};
    for (int i = 0; i < 2; i++) cudaMemcpy2DAsync(image + i * 1024, pitch, host + i * 1024, 2048, 1024, 256, cudaMemcpyHostToDevice, s[i]);
    for (int i = 0; i < 2; i++) work<<<1, 1, 0, s[i]>>>((float*)(image + i * 1024), 0);
    for (int i = 0; i < 2; i++) cudaMemcpy2DAsync(host + i * 1024, 2048, image + i * 1024, pitch, 1024, 256, cudaMemcpyDeviceToHost, s[i]);
    cudaDeviceSynchronize();
    cudaFree(image);
}
