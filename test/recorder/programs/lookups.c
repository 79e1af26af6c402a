// Reaches the driver in the way that its argument names. It is not linked with the driver.
#include <dlfcn.h>
#include <string.h>

#include "check.h"

typedef __typeof__(&cuGetProcAddress) FirstResolver;
typedef __typeof__(&cuGetProcAddress_v2) Resolver;

static void *driver;

#define BY_DLSYM(symbol) ((__typeof__(&symbol))dlsym(driver, #symbol))

static void *resolve(const char *name, int version, uint64_t flags) {
  void *function;
  OK(BY_DLSYM(cuGetProcAddress_v2)(name, &function, version, flags, NULL));
  return function;
}

static void create_context(void) {
  CUcontext context;
  OK(BY_DLSYM(cuInit)(0));
  OK(BY_DLSYM(cuCtxCreate_v2)(&context, 0, 0));
}

static void resolvers(void) {
  FirstResolver first;
  Resolver second = resolve("cuGetProcAddress", 12000, 0);
  OK(second("cuGetProcAddress", (void **)&first, 11030, 0, NULL));
  __typeof__(&cuInit) init;
  OK(first("cuInit", (void **)&init, 2000, 0));
  OK(init(0));
  CHECK(init == BY_DLSYM(cuInit) && init == resolve("cuInit", 13000, 0));

  int status;
  void *missing = &missing;
  OK(second("cuNothing", &missing, 13000, 0, &status));
  CHECK(!missing && status == 1);
  CHECK(first("cuNothing", &missing, 11030, 0) == CUDA_ERROR_NOT_FOUND);
  CHECK(second(NULL, NULL, 13000, 0, NULL) == CUDA_ERROR_INVALID_VALUE);
}

static void per_thread(void) {
  create_context();
  __typeof__(&cuStreamSynchronize) legacy = resolve("cuStreamSynchronize", 13000, 0);
  __typeof__(legacy) own = resolve("cuStreamSynchronize", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  for (int i = 0; i < 2; i++) OK(legacy(NULL) || own(NULL));
}

static void future(void) {
  create_context();
  __typeof__(&cuFutureSum) resolved = resolve("cuFutureSum", 99000, 0);
  CHECK(resolved(1, 2, 4, 8, 16, 32, 64, 0.5, 0.25) == 127.75);
  CHECK(BY_DLSYM(cuFutureSum)(64, 32, 16, 8, 4, 2, 1, 0.25, 0.125) == 127.375);
  CUdeviceptr pointer;
  OK(BY_DLSYM(cuMemAlloc_v2)(&pointer, 16));
  OK(((__typeof__(&cuMemFree_v9))resolve("cuMemFree", 99000, 0))(NULL, pointer));
}

static void export_table(void) {
  const void *const *table;
  OK(BY_DLSYM(cuGetExportTable)((const void **)&table, "sixteen bytes id"));
  CHECK(table[0] == table);
}

static void missing_names(void) {
  for (int i = 0; i < 2; i++) {
    CHECK(!dlsym(driver, "cudnnCreate") && strstr(dlerror(), "cudnnCreate"));
    CHECK(!dlsym(driver, "cuArrayDestroy") && strstr(dlerror(), "cuArrayDestroy"));
    CHECK(!dlsym(RTLD_DEFAULT, "cuArrayDestroy") && strstr(dlerror(), "cuArrayDestroy"));
    CHECK(dlsym(driver, "cuInit") && !dlerror());
  }
}

static void global_scope(void) {
  CHECK(dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL));
  void *handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_NOW)};
  for (int i = 0; i < 3; i++) OK(((__typeof__(&cuInit))dlsym(handles[i], "cuInit"))(0));
}

int main(int argc, char **argv) {
  CHECK(argc == 2 && (driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL)));
  if (!strcmp(argv[1], "resolvers")) resolvers();
  if (!strcmp(argv[1], "per-thread")) per_thread();
  if (!strcmp(argv[1], "future")) future();
  if (!strcmp(argv[1], "export-table")) export_table();
  if (!strcmp(argv[1], "missing-names")) missing_names();
  if (!strcmp(argv[1], "global-scope")) global_scope();
}
