// A server polls for a result until its deadline, answers without it, and is idle when it is told to stop.
#include <csignal>
#include "case.h"

int main() {
    cudaStream_t s = stream();
    cudaEvent_t done = event();
    work<<<1, 1, 0, s>>>(device(MB), 200);
    cudaEventRecord(done, s);
    for (int tries = 0; tries < 20 && cudaEventQuery(done) == cudaErrorNotReady; tries++) usleep(1000);
    usleep(2300000);
    raise(SIGTERM);
}
