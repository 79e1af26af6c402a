// What the driver returns for each misuse, and for each legal use that looks like one.
// `results` lists the cases; `results NAME` runs one and prints: case, call, result.
#include "cases.h"

int main(int argc, char **argv) {
  if (argc < 2) {
    for (auto &c : cases) puts(c.first.c_str());
    return 0;
  }
  current = argv[1];
  if (!fork()) {
    alarm(40);
    cases.at(current)();
    exit(0);
  }
  int status;
  wait(&status);
  if (WIFSIGNALED(status)) printf("\n%s\t(the process)\tkilled by SIG%s\n", current, sigabbrev_np(WTERMSIG(status)));
}
