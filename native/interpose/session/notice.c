#include "session/notice.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/system.h"
#include "log/options.h"
#include "session/environment.h"

// The name is in the abstract namespace, and fills the address, so that both ends agree on its length.
static int connect_to_record(void) {
  static const char prefix[] = "\0cutrace-";
  if (!*options.listener) return -1;
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  memset(address.sun_path, '-', sizeof address.sun_path);
  memcpy(address.sun_path, prefix, sizeof prefix - 1);
  memcpy(address.sun_path + sizeof prefix - 1, options.listener, strlen(options.listener));
  int fd = (int)syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0 || syscall(SYS_connect, fd, &address, sizeof address) == 0) return fd;
  system_close(fd);
  return -1;
}

// A notice is a list of names and values, each ended by a zero.
static void send_field(int fd, const char *name, const char *value) {
  struct iovec parts[] = {{(char *)name, strlen(name) + 1}, {(char *)value, strlen(value) + 1}};
  struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};
  syscall(SYS_sendmsg, fd, &message, MSG_NOSIGNAL);
}

static void send_number(int fd, const char *name, uint32_t number) {
  char text[NUMBER_SIZE];
  send_field(fd, name, format_number(text, number));
}

static int begin(const char *kind) {
  int fd = connect_to_record();
  if (fd < 0) return fd;
  send_field(fd, "job", options.job);
  send_field(fd, "kind", kind);
  send_number(fd, "pid", (uint32_t)getpid());
  uint32_t rank;
  if (environment_rank(&rank)) send_number(fd, "rank", rank);
  return fd;
}

void notice_recording(const char *file_name) {
  PRESERVE_ERRNO;
  int fd = begin("recording");
  if (fd < 0) return;
  send_field(fd, "file", file_name);
  system_close(fd);
}

void notice_failure(int error) {
  PRESERVE_ERRNO;
  int fd = begin("failure");
  if (fd < 0) return;
  send_number(fd, "errno", (uint32_t)error);
  system_close(fd);
}

void notice_idle(void) {
  PRESERVE_ERRNO;
  int fd = *options.listener && environment_has_peers() ? begin("idle") : -1;
  if (fd < 0) return;
  environment_each_launch_variable(send_field, fd);
  system_close(fd);
}
