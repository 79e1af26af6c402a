#include "session/process.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/system.h"
#include "base/wire.h"
#include "log/clock.h"
#include "log/definitions.h"
#include "log/file.h"
#include "log/options.h"
#include "log/sources.h"
#include "session/environment.h"
#include "session/secrets.h"
#include "trace_format.h"

enum { MAX_COMMAND_SIZE = 16 << 10 };

static char id[PROCESS_ID_SIZE], forked_from[PROCESS_ID_SIZE];
static uint64_t fork_time;
static THREAD_LOCAL uint64_t fork_began;
static struct utsname system_name;

void process_identify(void) {
  uname(&system_name);
  // An exec keeps the pid, and containers on one host share both the pid and the host's name.
  uint32_t nonce = (uint32_t)clock_monotonic_ns();
  syscall(SYS_getrandom, &nonce, sizeof nonce, 1 /* GRND_NONBLOCK */);
  snprintf(id, sizeof id, "%s-%d-%08x", system_name.nodename, getpid(), nonce);
  for (char *slash; (slash = strchr(id, '/'));) *slash = '_';
}

const char *process_id(void) { return id; }

// Returns the length as snprintf does, or -1 if %letter is no placeholder.
static int fill_placeholder(char letter, char *out, size_t room) {
  uint32_t rank;
  switch (letter) {
    case 'r':
      return snprintf(out, room, "%u", environment_rank(&rank) ? rank : 0);
    case 'h':
      return snprintf(out, room, "%s", system_name.nodename);
    case 'p':
      return snprintf(out, room, "%d", getpid());
    case '%':
      return snprintf(out, room, "%%");
    default:
      return -1;
  }
}

const char *process_output_directory(void) {
  // Longer than any path, so that one which was cut short is refused.
  static char path[PATH_MAX + 2];
  size_t length = options.output[0] == '/' ? 0 : (size_t)snprintf(path, sizeof path, "%s/", options.start_directory);
  for (const char *at = options.output; *at && length < sizeof path - 1; at++) {
    int filled = *at == '%' ? fill_placeholder(at[1], path + length, sizeof path - length) : -1;
    if (filled < 0) {
      path[length++] = *at;
    } else {
      length += (size_t)filled;
      at++;
    }
  }
  path[length < sizeof path ? length : sizeof path - 1] = 0;
  return path;
}

// A secret that is cut short might not be recognised, so a command that is too long ends with a whole word.
static size_t read_command(char *command, size_t room) {
  size_t size = system_read_file("/proc/self/cmdline", command, room);
  if (size < room - 1) return size;
  while (size && command[size - 1] && command[size - 1] != ' ') size--;
  command[size] = 0;
  return size;
}

static uint8_t *write_command(uint8_t *at, const char *command, size_t size) {
  const char *previous = "";
  for (const char *argument = command; argument < command + size; argument += strlen(argument) + 1) {
    uint8_t *body = wire_open(at, PROCESS_FIELD_COMMAND);
    at = wire_close(body, write_argument_without_secrets(body, argument, previous));
    previous = argument;
  }
  return at;
}

static void define_process(void) {
  static char command[MAX_COMMAND_SIZE], executable[PATH_MAX], directory[PATH_MAX], boot_id[64];
  size_t command_size = read_command(command, sizeof command);
  size_t paths_size = system_read_link("/proc/self/exe", executable, sizeof executable) +
                      system_read_link("/proc/self/cwd", directory, sizeof directory);
  system_read_line("/proc/sys/kernel/random/boot_id", boot_id, sizeof boot_id);
  size_t other_size = 2 * sizeof id + sizeof system_name.nodename + sizeof boot_id + 12 * WIRE_MAX_FIELD;
  // An empty argument takes one byte in the command and two in the message.
  uint8_t *at = definition_begin(DEFINITIONS_FIELD_PROCESS, 2 * command_size + paths_size + other_size);
  if (!at) return;
  at = wire_string(at, PROCESS_FIELD_ID, id);
  at = wire_uint(at, PROCESS_FIELD_PID, (uint32_t)getpid());
  at = wire_uint(at, PROCESS_FIELD_PARENT_PID, (uint32_t)getppid());
  at = wire_string(at, PROCESS_FIELD_HOST, system_name.nodename);
  at = wire_string(at, PROCESS_FIELD_BOOT_ID, boot_id);
  at = write_command(at, command, command_size);
  at = wire_string(at, PROCESS_FIELD_EXECUTABLE, executable);
  uint32_t rank;
  if (environment_rank(&rank)) at = wire_present_uint(at, PROCESS_FIELD_RANK, rank);
  if (*forked_from) {
    at = wire_string(at, PROCESS_FIELD_FORKED_FROM, forked_from);
    at = wire_fixed64(at, PROCESS_FIELD_FORK_TIME, fork_time);
  }
  definition_commit(wire_string(at, PROCESS_FIELD_DIRECTORY, directory));
}

void process_define(void) {
  define_process();
  define_property("recorder.version", CUTRACE_VERSION);
  define_property("recorder.allCalls", options.all_calls ? "true" : "false");
  sources_define();
  environment_define();
}

// The time is taken in the parent: by the time that the child runs, the parent may have made more calls.
static void before_fork(void) { fork_began = file_is_ours() ? clock_ticks() : 0; }

__attribute__((constructor)) static void time_forks(void) { pthread_atfork(before_fork, NULL, NULL); }

// The child of an unrecorded child is still a fork of the recorded grandparent.
static void remember_parent(void) {
  if (!fork_began) return;
  memcpy(forked_from, id, sizeof id);
  fork_time = fork_began;
}
RESET_AFTER_FORK(remember_parent);
