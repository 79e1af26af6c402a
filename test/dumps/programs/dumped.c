// dumped KERNEL: 300 launches on the stand-in driver, shaped like those of traces/dumps/faults.cu. The 173rd goes
// wrong. With a second argument it is a launcher, which initialises CUDA, runs two such children and says if one ends.
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

void attach_debugger(intptr_t is_for_fault);

static int launch_children(char **argv) {
  for (int child = 0; child < 2; child++) {
    if (!fork()) execl(argv[0], argv[0], argv[1], NULL);
  }
  OK(cuInit(0));
  wait(NULL);
  puts("a child has ended");
  return 1;
}

int main(int argc, char **argv) {
  if (argc > 2) return launch_children(argv);
  CUmodule module;
  CUfunction kernel;
  use_primary_context();
  attach_debugger(0);
  OK(cuModuleLoadData(&module, ""));
  OK(cuModuleGetFunction(&kernel, module, argv[1]));
  for (int number = 1; number <= 300; number++) {
    uint64_t parameter = number == 173 ? 60000000000 : 0;
    OK(cuLaunchKernel(kernel, 4, 1, 1, 64, 1, 1, 0, NULL, (void *[]){&parameter}, NULL));
  }
  if (getenv("LATE_DEBUGGER")) attach_debugger(1);
  if (getenv("KILLED")) raise(SIGKILL);
  return cuCtxSynchronize() != CUDA_SUCCESS;
}
