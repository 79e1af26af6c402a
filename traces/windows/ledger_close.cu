/* Ledger service: posts batches all day, closes the books, then drains its outbox.
   The outbox only counts failed sends, so it keeps going whatever the GPU says. */
#include <cuda_runtime.h>
#include <stdio.h>
#define MUST(c) do { if ((c) != cudaSuccess) { fprintf(stderr, "failed: %s\n", #c); return 1; } } while (0)
enum { ACCOUNTS = 256, BATCHES = 36000, OUTBOX = 110000 };
typedef long long cents;

__global__ void opening_rates(cents *r) { r[threadIdx.x] = 2 + threadIdx.x % 3; }
__global__ void decode(cents *d, int batch) { d[threadIdx.x] = (batch + threadIdx.x) % 11; }
__global__ void post(cents *bal, const cents *d) { bal[threadIdx.x] += d[threadIdx.x]; }
__global__ void close_books(cents *book, const cents *bal, const cents *rate, size_t page) {
  book[page * ACCOUNTS + threadIdx.x] = bal[threadIdx.x] * rate[threadIdx.x];
}

int main(void) {
  const size_t row = ACCOUNTS * sizeof(cents), today = 20260331;
  cudaStream_t day, night, setup;
  cudaEvent_t rates_ready, posted, sent;
  cents *bal, *rate, *book, *out;
  MUST(cudaStreamCreateWithFlags(&day, cudaStreamNonBlocking));
  MUST(cudaStreamCreateWithFlags(&night, cudaStreamNonBlocking));
  MUST(cudaStreamCreateWithFlags(&setup, cudaStreamNonBlocking));
  MUST(cudaEventCreate(&rates_ready)); MUST(cudaEventCreate(&posted)); MUST(cudaEventCreate(&sent));
  MUST(cudaMalloc(&bal, row)); MUST(cudaMalloc(&book, 32 * row)); MUST(cudaMallocHost(&out, row));
  MUST(cudaMallocAsync(&rate, row, setup));
  opening_rates<<<1, ACCOUNTS, 0, setup>>>(rate);
  MUST(cudaEventRecord(rates_ready, setup));
  MUST(cudaStreamWaitEvent(night, rates_ready));  /* night's only tie to setup */
  MUST(cudaMemsetAsync(bal, 0, row, day));

  for (int b = 0; b < BATCHES; b++) {
    cents *delta;
    MUST(cudaMallocAsync(&delta, row, day));
    MUST(cudaMemsetAsync(delta, 0, row, day));
    decode<<<1, ACCOUNTS, 0, day>>>(delta, b);
    post<<<1, ACCOUNTS, 0, day>>>(bal, delta);
    MUST(cudaFreeAsync(delta, day));
    MUST(cudaEventRecord(posted, day));
    if (b % 100 == 99) MUST(cudaEventSynchronize(posted));
  }

#ifdef FIXED
  size_t page = today % 100;  /* one page per day of the month */
#else
  size_t page = today;
#endif
  MUST(cudaStreamWaitEvent(night, posted));
  close_books<<<1, ACCOUNTS, 0, night>>>(book, bal, rate, page);  // cause: context-poisoned
  cudaError_t closed = cudaStreamSynchronize(night);  // expect: context-poisoned
  if (closed != cudaSuccess) fprintf(stderr, "warning: close: %s\n", cudaGetErrorString(closed));

  int failed = 0;
  for (int m = 0; m < OUTBOX; m++) {
    int a = m % ACCOUNTS;
    failed += cudaMemcpyAsync(out + a, bal + a, sizeof(cents), cudaMemcpyDeviceToHost, night) != cudaSuccess;
    failed += cudaEventRecord(sent, night) != cudaSuccess;
  }
  printf("outbox drained, %d failed calls\n", failed);
  MUST(cudaFreeAsync(rate, night));
  MUST(cudaStreamSynchronize(night));
  MUST(cudaFree(bal)); MUST(cudaFree(book)); MUST(cudaFreeHost(out));
  MUST(cudaEventDestroy(rates_ready)); MUST(cudaEventDestroy(posted)); MUST(cudaEventDestroy(sent));
  MUST(cudaStreamDestroy(day)); MUST(cudaStreamDestroy(night)); MUST(cudaStreamDestroy(setup));
  return 0;
}
