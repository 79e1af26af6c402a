// hostile-disk TROUBLE[,TROUBLE...] COMMAND...: runs a command for which the kernel refuses some file operations.
//
//   no-mapping        shared mappings fail
//   no-preallocation  fallocate fails
//   full              nothing can be written that starts past 256 KiB
//   limit=BYTES       RLIMIT_FSIZE
//
// Exits with 77 where system calls cannot be filtered.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "check.h"

// Makes a system call fail when the low half of one of its arguments passes the test.
static void refuse(int call, int argument, int test, unsigned value, int error) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t)),
      BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) exit(77);
}

int main(int argc, char **argv) {
  const char *limit = strstr(argv[1], "limit=");
  if (strstr(argv[1], "no-mapping")) refuse(SYS_mmap, 3, BPF_JSET, MAP_SHARED, ENODEV);
  if (strstr(argv[1], "no-preallocation")) refuse(SYS_fallocate, 0, BPF_JGE, 0, EOPNOTSUPP);
  if (strstr(argv[1], "full")) {
    refuse(SYS_fallocate, 2, BPF_JGE, 256 << 10, ENOSPC);
    refuse(SYS_pwrite64, 3, BPF_JGE, 256 << 10, ENOSPC);
  }
  if (limit) OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){atol(limit + 6), atol(limit + 6)}));
  execv(argv[2], argv + 2);
  return 127;
}
