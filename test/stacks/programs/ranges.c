// Uses NVTX in the way that the argument names, and prints what it returns.
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

#define SHOW(call) printf("%ld\n", (long)(call))
#define MESSAGE(type, field, value) \
  (&(nvtxEventAttributes_t){NVTX_VERSION, sizeof(nvtxEventAttributes_t), .messageType = type, .message.field = value})
#define ASCII(text) MESSAGE(NVTX_MESSAGE_TYPE_ASCII, ascii, text)
#define UNICODE(text) MESSAGE(NVTX_MESSAGE_TYPE_UNICODE, unicode, text)
#define REGISTERED(handle) MESSAGE(NVTX_MESSAGE_TYPE_REGISTERED, registered, handle)

static void on_thread(void *(*body)(void *), void *argument) {
  pthread_t thread;
  OK(pthread_create(&thread, NULL, body, argument));
  OK(pthread_join(thread, NULL));
}

static void *end_range(void *id) {
  nvtxRangeEnd(*(nvtxRangeId_t *)id);
  return NULL;
}

static void forms(void) {
  nvtxDomainHandle_t first = nvtxDomainCreateA("first"), second = nvtxDomainCreateW(L"second");
  nvtxStringHandle_t narrow = nvtxDomainRegisterStringA(first, "registered");
  nvtxStringHandle_t wide = nvtxDomainRegisterStringW(second, L"enregistré");
  cuMemFree(1);
  nvtxMarkA("mark");
  SHOW(nvtxRangePushA("narrow"));
  SHOW(nvtxRangePushW(L"宽 🚀"));
  SHOW(nvtxRangePushEx(ASCII("attributes")));
  cuMemFree(2);
  for (int i = 0; i < 3; i++) SHOW(nvtxRangePop());
  SHOW(nvtxDomainRangePushEx(first, REGISTERED(narrow)));
  SHOW(nvtxDomainRangePushEx(second, REGISTERED(wide)));
  SHOW(nvtxDomainRangePop(first));
  SHOW(nvtxDomainRangePop(second));
  nvtxRangeId_t ids[] = {nvtxRangeStartA("a"), nvtxRangeStartW(L"w"), nvtxRangeStartEx(UNICODE(L"ex"))};
  nvtxRangeId_t in_domain = nvtxDomainRangeStartEx(first, ASCII("domain"));
  nvtxRangeEnd(ids[1]);
  on_thread(end_range, &ids[0]);
  nvtxDomainRangeEnd(first, in_domain);
  nvtxRangeEnd(ids[2]);
}

static void *early_worker(void *barrier) {
  nvtxNameOsThreadW(syscall(SYS_gettid), L"a worker with a long name");
  nvtxRangePushA("worker");
  pthread_barrier_wait(barrier);
  pthread_barrier_wait(barrier);
  cuMemFree(2);
  nvtxRangePop();
  return NULL;
}

static void without_cuda(void) {
  nvtxRangePushA("outer");
  for (int i = 0; i < 1000; i++) {
    nvtxRangePushA("over");
    nvtxRangeEnd(nvtxRangeStartA("over"));
    nvtxRangePop();
  }
  nvtxRangePushA("inner");
  nvtxNameOsThreadA(getpid(), "main");
}

static void early(void) {
  without_cuda();
  nvtxRangeId_t job = nvtxRangeStartA("job");
  pthread_barrier_t barrier;
  pthread_t worker;
  pthread_barrier_init(&barrier, NULL, 2);
  OK(pthread_create(&worker, NULL, early_worker, &barrier));
  pthread_barrier_wait(&barrier);
  cuMemFree(1);
  pthread_barrier_wait(&barrier);
  OK(pthread_join(worker, NULL));
  nvtxRangePop();
  nvtxRangeEnd(job);
}

static void *name_main(void *name) {
  nvtxNameOsThreadA(getpid(), name);
  return NULL;
}

static void named_by_another(void) {
  cuMemFree(1);
  on_thread(name_main, "named by another thread");
  cuMemFree(2);
}

static void odd_names(void) {
  char text[3001] = "";
  for (int i = 0; i < 1500; i++) strcat(text, "é");
  cuMemFree(1);
  nvtxRangePushA(NULL);
  nvtxRangePushEx(NULL);
  nvtxRangePushEx(REGISTERED((nvtxStringHandle_t)8));
  nvtxRangePushA(text);
}

static void wild_names(void) {
  char *hole = (char *)mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096;
  OK(mprotect(hole, 4096, PROT_NONE));
  cuMemFree(1);
  nvtxRangePushA(hole);
  nvtxRangePushEx((void *)hole);
  nvtxRangePushEx(UNICODE((void *)hole));
  nvtxRangePushA(memcpy(hole - 3, "cut", 3));
  nvtxRangePushW(memcpy(hole - 8, L"宽宽", 8));
}

// The first range is made as NCCL's are while it sets up a communicator.
static void payloads(void) {
  nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
  nvtxPayloadData_t data = {1 << 24, sizeof domain, &domain};
  cuMemFree(1);
  nvtxDomainRangePushEx(domain, REGISTERED(nvtxDomainRegisterStringA(domain, "ncclCommInitRankConfig")));
  cuMemFree(2);
  SHOW(nvtxRangePopPayload(domain, &data, 1));
  cuMemFree(3);
  SHOW(nvtxRangePushPayload(domain, &data, 1));
  nvtxDomainRangePop(domain);
  nvtxRangeEndPayload(domain, nvtxDomainRangeStartEx(domain, ASCII("started")), &data, 1);
}

// As a profiler that a program starts for itself does.
static void late_profiler(void) {
  OK(setenv("NVTX_INJECTION64_PATH", getenv("PROFILER"), 0));
  forms();
}

#define USE(name) \
  if (strcmp(argv[1], #name) == 0) name()

int main(int argc, char **argv) {
  CHECK(argc == 2);
  USE(forms);
  USE(without_cuda);
  USE(early);
  USE(named_by_another);
  USE(odd_names);
  USE(wild_names);
  USE(payloads);
  USE(late_profiler);
}
