// Layers allocate their weights on first use and keep them to the end.
#include "case.h"

int main() {
    std::vector<float*> layers(64);
    for (int step = 0; step < 10; step++) {
        for (auto& weights : layers) {
            if (!weights) cudaMalloc(&weights, MB);
            work<<<1, 1>>>(weights, 0);
        }
        cudaDeviceSynchronize();
    }
}
