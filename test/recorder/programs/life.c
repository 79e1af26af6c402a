// Forks, execs, exits and runs threads in the way that its argument names. A call's flags say where it was made.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "check.h"

extern char **environ;

static char *self;
static CUstream stream;
static CUevent event;
static _Atomic int stop;

static void call(unsigned mark) { OK(cuStreamWaitEvent(stream, event, mark)); }

static void wait_for(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void run_thread(void *(*body)(void *), size_t stack_size) {
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size) OK(pthread_attr_setstacksize(&attributes, stack_size));
  OK(pthread_create(&thread, &attributes, body, NULL));
  OK(pthread_join(thread, NULL));
  pthread_attr_destroy(&attributes);
}

static void *few_calls(void *unused) {
  for (int i = 0; i < 20; i++) call(1);
  return NULL;
}

// New threads keep the recorder's lock busy.
static void *churn(void *unused) {
  while (!stop) run_thread(few_calls, 0);
  return NULL;
}

static void fork_under_load(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) OK(pthread_create(&threads[i], NULL, churn, NULL));
  for (int i = 0; i < 10; i++) {
    pid_t child = fork();
    if (child == 0) {
      call(2);
      execl(self, self, "plain", NULL);
    }
    wait_for(child);
  }
  stop = 1;
  for (int i = 0; i < 3; i++) OK(pthread_join(threads[i], NULL));
}

static pid_t helper = -1;

// The child returns last, so that anything it wrote to the parent's record would stay.
static CUresult fork_helper(const char *symbol) {
  if (strcmp(symbol, "cuCtxSynchronize")) return CUDA_SUCCESS;
  int ends[2];
  OK(pipe(ends));
  helper = fork();
  if (helper) return CUDA_SUCCESS;
  close(ends[1]);
  CHECK(read(ends[0], ends, 1) == 0);
  return CUDA_ERROR_INVALID_VALUE;
}

static void fork_inside_call(void) {
  standin_set_hook(fork_helper);
  cuCtxSynchronize();
  call(helper ? 1 : 2);
}

static void idle_child(void) {
  pid_t child = fork();
  if (child == 0) exit(0);
  wait_for(child);
}

static void spawn(void) {
  pid_t child;
  char *argv[] = {self, "plain", NULL};
  OK(posix_spawn(&child, self, NULL, NULL, argv, environ));
  wait_for(child);
  if ((child = vfork()) == 0) _exit(execv(self, argv));
  wait_for(child);
  if ((child = vfork()) == 0) _exit(0);
  wait_for(child);
  raise(SIGKILL);
}

static void scrubbed_exec(void) { execle(self, self, "plain", NULL, (char *[]){NULL}); }

static void failed_exec(void) {
  CHECK(execlp("no-such-program", "no-such-program", NULL) == -1 && errno == ENOENT);
  raise(SIGKILL);
}

static void plain(void) { call(3); }

static void immediate_exit(void) { _exit(0); }

static CUresult crash(const char *symbol) { return raise(SIGKILL); }

static void killed_inside_call(void) {
  standin_set_hook(crash);
  call(1);
}

static void call_at_exit(void) { call(1); }

static void exit_handler(void) { atexit(call_at_exit); }

static void closed_descriptors(void) {
  for (int fd = 3; fd < 1024; fd++) close(fd);
  int canary = open("canary", O_RDWR | O_CREAT, 0600);
  CHECK(canary == 3);
  for (int fd = 4; fd < 1000; fd++) dup2(canary, fd);
  OK(chdir("/"));
  for (int i = 0; i < 5000; i++) call(1);
  CHECK(lseek(canary, 0, SEEK_END) == 0);
}

static void ignore(int signal) {}

static void timer_storm(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  for (int i = 0; i < 20000; i++) {
    errno = EDOM;
    call(1);
    CHECK(errno == EDOM);
  }
}

// The default action of SIGUSR1 would end the process if any thread had it unblocked.
static void waits_for_signal(void) {
  int received;
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  kill(getpid(), SIGUSR1);
  call(1);
  OK(sigwait(&set, &received));
}

static void call_from_destructor(void *unused) { call(2); }

static void *with_destructor(void *unused) {
  pthread_key_t key;
  OK(pthread_key_create(&key, call_from_destructor));
  OK(pthread_setspecific(key, &key));
  call(1);
  return NULL;
}

static void small_stack(void) { run_thread(with_destructor, PTHREAD_STACK_MIN); }

static void *cancelled(void *unused) {
  pthread_cancel(pthread_self());
  for (int i = 0; i < 2000; i++) call(1);
  pthread_testcancel();
  abort();
}

static void pending_cancellation(void) {
  run_thread(cancelled, 0);
  call(2);
}

static void *renamed_by_prctl(void *unused) {
  call(1);
  prctl(PR_SET_NAME, "by-prctl");
  return NULL;
}

static void names(void) {
  run_thread(renamed_by_prctl, 0);
  OK(pthread_setname_np(pthread_self(), "by-pthread"));
  raise(SIGKILL);
}

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

// Prints the times just outside each of two calls.
static void timed(void) {
  for (int i = 0; i < 2; i++) {
    usleep(50000);
    double before = now_ns();
    call(1);
    dprintf(1, "%.0f %.0f\n", before, now_ns());
  }
  raise(SIGKILL);
}

#define SCENARIO(name) \
  { #name, name }

static const struct {
  const char *name;
  void (*run)(void);
} scenarios[] = {
    SCENARIO(fork_under_load),
    SCENARIO(fork_inside_call),
    SCENARIO(idle_child),
    SCENARIO(spawn),
    SCENARIO(scrubbed_exec),
    SCENARIO(failed_exec),
    SCENARIO(plain),
    SCENARIO(immediate_exit),
    SCENARIO(killed_inside_call),
    SCENARIO(exit_handler),
    SCENARIO(closed_descriptors),
    SCENARIO(timer_storm),
    SCENARIO(waits_for_signal),
    SCENARIO(small_stack),
    SCENARIO(pending_cancellation),
    SCENARIO(names),
    SCENARIO(timed),
};

int main(int argc, char **argv) {
  self = argv[0];
  errno = EDOM;
  use_primary_context();
  CHECK(errno == EDOM);
  OK(cuStreamCreate(&stream, 0));
  OK(cuEventCreate(&event, 0));
  for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
    if (strcmp(argv[1], scenarios[i].name)) continue;
    scenarios[i].run();
    return 0;
  }
  return 2;
}
