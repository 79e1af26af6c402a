// Thrust reduces in a loop, and the device is reset between two rounds.
#include "case.h"

#include <thrust/device_vector.h>
#include <thrust/reduce.h>
int main() {
    for (int round = 0; round < 2; round++) {
        {
            thrust::device_vector<float> x(4096, 1.0f);
            float norm = 0;
            for (int i = 0; i < 150; i++) {
                norm += thrust::reduce(x.begin(), x.end());
            }
        }
        cudaDeviceReset();
    }
}
