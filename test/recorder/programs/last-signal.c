// Runs a command as a debugger would, and prints what a core dump would hold of the signal that ends it.
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int count, char **words) {
  pid_t child = fork();
  if (!child) {
    if (ptrace(PTRACE_TRACEME, 0, 0, 0) == 0) execv(words[1], words + 1);
    _exit(77);
  }
  siginfo_t info = {0};
  struct user_regs_struct registers = {0};
  int status;
  while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
    ptrace(PTRACE_GETSIGINFO, child, 0, &info);
    ptrace(PTRACE_GETREGS, child, 0, &registers);
    ptrace(PTRACE_CONT, child, 0, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  // Only the place within its page is the same from run to run.
  printf("signal %d, code %d, address %p, at %#llx\n", WTERMSIG(status), info.si_code,
         info.si_code > 0 && info.si_signo == SIGSEGV ? info.si_addr : NULL, registers.rip % 4096);
}
