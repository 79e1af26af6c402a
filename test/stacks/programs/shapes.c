// Calls CUDA from the shape of stack that the argument names.
#include <alloca.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "probe.h"

static volatile int variable = 40;

static void use(void *memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

static NOINLINE void descend(int depth) {
  char padding[64];
  use(padding);
  if (depth) {
    descend(depth - 1);
  } else {
    probe();
  }
  NO_TAIL_CALL();
}

static NOINLINE void left(void) {
  descend(3);
  use(&probes);
}

static NOINLINE void right(void) {
  descend(3);
  use(NULL);
}

// Two stacks that have the same depth and differ in one frame.
static void repeated(void) {
  for (int i = 0; i < 8; i++) {
    (i & 1 ? left : right)();
    NO_TAIL_CALL();
  }
}

static NOINLINE void sized(int outer, int inner) {
  use(alloca(outer));
  if (inner) {
    sized(inner, 0);
  } else {
    probe();
  }
  NO_TAIL_CALL();
}

// The innermost frame stays in place while those above it move.
static void variable_frames(void) {
  for (int i = 1; i < 8; i++) sized(256 * i, 256 * (8 - i));
}

// Both over-aligned and of variable size, so gcc finds its arguments through a saved pointer.
static NOINLINE void realigned(void) {
  _Alignas(128) char aligned[128];
  use(aligned);
  use(alloca(variable));
  descend(2);
  NO_TAIL_CALL();
}

static void deep(void) { descend(variable + 110); }
static void too_deep(void) { descend(variable + 300); }

static NOINLINE void large_frame(void) {
  char memory[3 << 20];
  use(memory);
  descend(2);
  NO_TAIL_CALL();
}

static void growth(void) {
  probe();
  large_frame();
  probe();
}

static int compare(const void *a, const void *b) {
  probe();
  return a < b;
}

static void through_libc(void) {
  int numbers[3] = {0};
  qsort(numbers, 3, sizeof *numbers, compare);
}

static void on_signal(int number) { descend(number % 3); }

static void handle_signal(int flags) {
  OK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = flags}, NULL));
  use(alloca(variable));
  for (int i = 0; i < 2; i++) raise(SIGUSR1);
}

static void in_signal(void) { handle_signal(0); }

enum { PAGE = 4096, OTHER_STACK_SIZE = 16 * PAGE };

static char *guarded_stack(void) {
  char *memory = mmap(NULL, OTHER_STACK_SIZE + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  OK(mprotect(memory + PAGE, OTHER_STACK_SIZE, PROT_READ | PROT_WRITE));
  return memory + PAGE;
}

static void alternate_stack(void) {
  OK(sigaltstack(&(stack_t){.ss_sp = guarded_stack(), .ss_size = OTHER_STACK_SIZE}, NULL));
  handle_signal(SA_ONSTACK);
}

static void run_as_coroutine(void (*body)(void)) {
  ucontext_t caller, context;
  OK(getcontext(&context));
  context.uc_stack = (stack_t){.ss_sp = guarded_stack(), .ss_size = OTHER_STACK_SIZE};
  context.uc_link = &caller;
  makecontext(&context, body, 0);
  OK(swapcontext(&caller, &context));
  OK(munmap(context.uc_stack.ss_sp, OTHER_STACK_SIZE));
}

static void coroutine(void) {
  for (int i = 0; i < 2; i++) run_as_coroutine(repeated);
  probe();
}

static void *thread_main(void *body) {
  ((void (*)(void))body)();
  return NULL;
}

static void run_on_thread(void (*body)(void), size_t stack_size) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  OK(pthread_attr_setstacksize(&attributes, stack_size));
  OK(pthread_create(&thread, &attributes, thread_main, body));
  OK(pthread_join(thread, NULL));
}

static void threads(void) {
  run_on_thread(repeated, 1 << 20);
  run_on_thread(variable_frames, 1 << 20);
  run_on_thread(coroutine, 1 << 20);
  run_on_thread(alternate_stack, 1 << 20);
}

static void forked(void) {
  for (int i = 0; i < 2; i++) {
    pid_t child = i ? fork() : 0;
    int status;
    if (child) {
      CHECK(waitpid(child, &status, 0) == child && status == 0);
    } else {
      repeated();
    }
  }
}

// The rest have no backtrace to compare with.
static void bare_call(void) {
  errno = EDOM;
  cuMemFree(++probes);
  CHECK(errno == EDOM);
}

static void small_stack(void) { run_on_thread(bare_call, PTHREAD_STACK_MIN); }

// Calls `body` from a frame whose description puts the caller wherever `frame` points.
void call_with_frame_pointer(void (*body)(void), uintptr_t frame);
void call_without_description(void (*body)(void));
__asm__(
    ".text\n"
    "call_with_frame_pointer:\n"
    "  .cfi_startproc\n"
    "  push %rbp\n"
    "  mov %rsi, %rbp\n"
    "  .cfi_def_cfa %rbp, 16\n"
    "  call *%rdi\n"
    "  pop %rbp\n"
    "  ret\n"
    "  .cfi_endproc\n"
    "call_without_description:\n"
    "  push %rbp\n"
    "  call *%rdi\n"
    "  pop %rbp\n"
    "  ret\n");

static void wrong_descriptions_here(void) {
  uintptr_t here = (uintptr_t)__builtin_frame_address(0);
  uintptr_t frames[] = {0, 8, here + 3, here - 4096, here + OTHER_STACK_SIZE, here + (16 << 20), -4096, -8};
  for (size_t i = 0; i < sizeof frames / sizeof *frames; i++) call_with_frame_pointer(bare_call, frames[i]);
  call_without_description(bare_call);
}

static void wrong_descriptions(void) {
  run_on_thread(wrong_descriptions_here, 1 << 20);
  run_as_coroutine(wrong_descriptions_here);
}

#define SHAPE(name) \
  if (strcmp(argv[1], #name) == 0) name()

int main(int argc, char **argv) {
  CHECK(argc == 2);
  SHAPE(repeated);
  SHAPE(variable_frames);
  SHAPE(realigned);
  SHAPE(deep);
  SHAPE(too_deep);
  SHAPE(growth);
  SHAPE(through_libc);
  SHAPE(in_signal);
  SHAPE(alternate_stack);
  SHAPE(coroutine);
  SHAPE(threads);
  SHAPE(forked);
  SHAPE(small_stack);
  SHAPE(wrong_descriptions);
}
