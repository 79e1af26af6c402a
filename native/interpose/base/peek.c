#include "base/peek.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/fork.h"

// The process's id will not do once its main thread has left.
static THREAD_LOCAL long own_tid;

bool peek(void *to, const void *from, size_t size) {
  PRESERVE_ERRNO;
  if (!own_tid) own_tid = syscall(SYS_gettid);
  struct iovec local = {to, size}, remote = {(void *)from, size};
  return syscall(SYS_process_vm_readv, own_tid, &local, 1, &remote, 1, 0) == (long)size;
}

static void forget_tid(void) { own_tid = 0; }
RESET_AFTER_FORK(forget_tid);
