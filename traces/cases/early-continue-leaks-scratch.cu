// Every other request skips the free of its scratch buffer.
#include "case.h"

int main() {
    for (int request = 0; request < 400; request++) {
        float* scratch;
        cudaMalloc(&scratch, MB); // expect: leak
        cudaMemset(scratch, 0, MB);
#ifndef FIXED
        if (request % 2) continue;
#endif
        cudaFree(scratch);
    }
}
