// `crashes NAME` ends in one way. A comment names the ways that end at its line.
#include <assert.h>
#include <link.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>
#include <string>
#include <thread>

extern "C" {
#include "check.h"
}

static volatile int *volatile null;
static volatile int zero;

static void write_null() { *null = 1; }  // null thread crowd child relay late-relay answered restored waiting

static int recurse(int depth) { return depth < 0 ? 0 : recurse(depth + 1) + zero; }  // overflow thread-overflow

static char *pinned(int protection_before) {
  void *memory;
  OK(cuMemAllocHost(&memory, 1 << 20));
  // The stand-in maps each allocation by itself, below the last.
  void *before = (char *)memory - 4096;
  CHECK(mmap(before, 4096, protection_before, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == before);
  return (char *)memory;
}

// What lies before it reads as the header of a huge block.
static char *after_data() {
  char *memory = pinned(PROT_READ | PROT_WRITE);
  ((float *)memory)[-1] = ((float *)memory)[-2] = 1;
  return memory;
}

static void relay(int number) {
  signal(number, SIG_DFL);
  raise(number);
}

static void print_action(int number) {
  struct sigaction action;
  CHECK(sigaction(number, NULL, &action) == 0);
  printf("%d: %d %#x %d\n", number, action.sa_handler == SIG_DFL, action.sa_flags,
         sigismember(&action.sa_mask, SIGINT));
}

static sigjmp_buf recovery;
static struct sigaction earlier;

static void recover(int) { siglongjmp(recovery, 1); }

// What a program can learn of its actions, and a handler that it sets after its first CUDA call.
static void own_handlers() {
  for (int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) print_action(number);
  stack_t stack;
  CHECK(sigaltstack(NULL, &stack) == 0);
  printf("stack: %p %zu %d\n", stack.ss_sp, stack.ss_size, stack.ss_flags);
  for (auto set : {signal, sysv_signal, ssignal}) {
    CHECK(set(SIGFPE, SIG_IGN) == SIG_DFL && set(SIGFPE, SIG_DFL) == SIG_IGN);
    print_action(SIGFPE);
  }
  struct sigaction action = {};
  action.sa_handler = recover;
  CHECK(sigaction(SIGSEGV, &action, &earlier) == 0 && earlier.sa_handler == SIG_DFL);
  if (!sigsetjmp(recovery, 1)) write_null();
  puts("recovered");
  CHECK(sigaction(SIGSEGV, &earlier, NULL) == 0);
  print_action(SIGSEGV);
  fflush(stdout);
}

static void beside_a_waiting_thread(CUcontext context) {
  static volatile bool is_held;
  // The stand-in returns from this call only after the function has.
  std::thread([=] {
    cuCtxSetCurrent(context);
    cuLaunchHostFunc(
        NULL, [](void *) { is_held = true, pause(); }, NULL);
  }).detach();
  while (!is_held) usleep(1000);
  write_null();
}

int main(int, char **words) {
  void *volatile kept;
  std::string name = words[1];
  if (name == "early-handler") signal(SIGSEGV, [](int) { _exit(7); });
  CUcontext context = use_primary_context();
  if (name == "null" || name == "early-handler") write_null();
  if (name == "thread") std::thread(write_null).join();
  if (name == "crowd") {
    for (int i = 0; i < 8; i++) std::thread(write_null).detach();
    pause();
  }
  if (name == "locked") {
    std::thread(
        dl_iterate_phdr, [](dl_phdr_info *, size_t, void *) { return zero = 1, pause(); }, nullptr)
        .detach();
    while (!zero) usleep(1000);
    write_null();
  }
  if (name == "overflow") recurse(0);
  if (name == "thread-overflow") std::thread([=] { cuCtxSetCurrent(context), recurse(0); }).join();
  if (name == "jump") ((void (*)())null)();                                                      // jump
  if (name == "wild") *(volatile int *)0x8000000000000000 = 1;                                   // wild
  if (name == "divide") zero = getpid() / zero;                                                  // divide
  if (name == "trap") __builtin_trap();                                                          // trap
  if (name == "abort") abort();                                                                  // abort
  if (name == "assert") assert(zero > 0);                                                        // assert
  if (name == "throw") throw std::out_of_range("a secret");                                      // throw
  if (name == "delete") delete[] pinned(PROT_NONE);                                              // delete
  if (name == "free") free(kept = pinned(PROT_READ));                                            // free
  if (name == "free-after-data") free(after_data());                                             // free-after-data
  if (name == "before") pinned(PROT_NONE)[-100] = 1;                                             // before
  if (name == "bus") *(volatile char *)mmap(0, 1, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);  // bus
  if (name == "dead") {
    char *memory = pinned(PROT_NONE);
    OK(cuMemFreeHost(memory));
    munmap(memory, 4096);
    zero = memory[8];  // dead
  }
  if (name == "checked" && cuMemFree(12345) != 0) abort();  // checked
  if (name == "refused" || name == "coped") {
    cuLaunchHostFunc(NULL, NULL, NULL);
    for (int i = 0; name == "coped" && i < 20; i++) cuCtxSynchronize();
    abort();
  }
  if (name == "inside") {
    CUdeviceptr memory;
    OK(cuMemAlloc(&memory, 4096));
    cuMemcpyHtoD(memory, (void *)4096, 4096);  // inside
  }
  if (name == "relay") {
    struct sigaction action = {};
    action.sa_handler = relay;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, NULL);
    write_null();
  }
  if (name == "late-relay") signal(SIGSEGV, relay), write_null();
  if (name == "answered") signal(SIGSEGV, [](int) { abort(); }), write_null();
  if (name == "handlers" || name == "restored") own_handlers();
  if (name == "restored") write_null();
  if (name == "waiting") beside_a_waiting_thread(context);
  if (name == "watchdog") {
    std::thread([] { usleep(1500000), abort(); }).detach();
    auto hang = [](void *) { pause(); };
    cuLaunchHostFunc(NULL, hang, NULL);  // watchdog
  }
  if (name == "sent" && fork() == 0) _exit(kill(getppid(), SIGSEGV));
  if (name == "sent") pause();
  if (name == "child") {
    if (fork() == 0) cuInit(0), write_null();
    int status;
    wait(&status);
    printf("%d\n", WTERMSIG(status));
  }
}
