#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int system_open(const char *path, int flags) { return system_open_with_mode(path, flags, 0); }

int system_open_with_mode(const char *path, int flags, mode_t mode) {
  return (int)TEMP_FAILURE_RETRY(syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC, mode));
}

void system_close(int fd) { syscall(SYS_close, fd); }

bool system_stat(int fd, struct stat *status) { return syscall(SYS_fstat, fd, status) == 0; }

bool system_write_at(int fd, const void *bytes, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    long written =
        TEMP_FAILURE_RETRY(syscall(SYS_pwrite64, fd, (const char *)bytes + done, size - done, offset + done));
    if (written == 0) errno = EIO;
    if (written <= 0) return false;
    done += (size_t)written;
  }
  return true;
}

size_t system_read_file(const char *path, char *buffer, size_t size) {
  size_t length = 0;
  int fd = system_open(path, O_RDONLY);
  if (fd >= 0) {
    long got;
    while ((got = TEMP_FAILURE_RETRY(syscall(SYS_read, fd, buffer + length, size - 1 - length))) > 0) length += got;
    system_close(fd);
  }
  buffer[length] = 0;
  return length;
}

size_t system_read_line(const char *path, char *buffer, size_t size) {
  system_read_file(path, buffer, size);
  size_t length = strcspn(buffer, "\n");
  buffer[length] = 0;
  return length;
}

size_t system_read_link(const char *path, char *buffer, size_t size) {
  long length = syscall(SYS_readlinkat, AT_FDCWD, path, buffer, size - 1);
  if (length < 0) length = 0;
  buffer[length] = 0;
  return (size_t)length;
}

// A closed pipe or a file at its size limit answers a write with a signal, which the program must not receive.
static void write_without_signal(int fd, const char *text, size_t size) {
  sigset_t signals, previous;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &signals, &previous);
  if (syscall(SYS_write, fd, text, size) < 0 && (errno == EPIPE || errno == EFBIG)) {
    syscall(SYS_rt_sigtimedwait, &signals, NULL, &(struct timespec){0}, _NSIG / 8);
  }
  pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

void system_warn(const char *format, ...) {
  char line[512] = "cutrace: ";
  size_t length = strlen(line);
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line + length, sizeof line - length, format, arguments);
  va_end(arguments);
  length = strlen(line);
  line[length++] = '\n';
  write_without_signal(STDERR_FILENO, line, length);
}
