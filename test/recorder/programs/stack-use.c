// Makes each kind of first call on a coroutine's stack, and prints the most bytes of it that each used.
#include <string.h>
#include <ucontext.h>

#include "check.h"

enum { PAINT = 0xa5 };

static unsigned char stack[1 << 16];
static CUmodule module;
static CUfunction function;

static void first_call(void) { use_primary_context(); }

static void first_launch(void) {
  OK(cuModuleLoadData(&module, "image"));
  OK(cuModuleGetFunction(&function, module, "work"));
  OK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&module}, NULL));
}

static void failed_free(void) { CHECK(cuMemFree(4096)); }

static void new_chunks(void) {
  for (int i = 0; i < 2000; i++) OK(cuCtxSynchronize());
}

static void cuts(void) {
  CUcontext context;
  CUdeviceptr memory;
  for (int i = 0; i < 14; i++) OK(cuCtxCreate(&context, NULL, 0, 0));
  for (int i = 0; i < 20000; i++) OK(cuMemAlloc(&memory, 256) || cuMemFree(memory));
}

static void measure(void (*body)(void)) {
  static ucontext_t caller, context;
  memset(stack, PAINT, sizeof stack);
  OK(getcontext(&context));
  context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  context.uc_link = &caller;
  makecontext(&context, body, 0);
  OK(swapcontext(&caller, &context));
  size_t unused = 0;
  while (stack[unused] == PAINT) unused++;
  printf("%zu\n", sizeof stack - unused);
}

int main(void) {
  measure(first_call);
  measure(first_launch);
  measure(failed_free);
  measure(new_chunks);
  measure(cuts);
}
