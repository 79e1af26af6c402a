// The watcher alone, built in with the program. It behaves in the way that its argument names.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "watcher/watcher.h"

static _Atomic int ticked;
static _Atomic bool other_is_done;

static uint64_t tick(void) {
  ticked++;
  return 1000 * 1000;
}

static void watch(void) {
  ticked = 0;
  CHECK(watcher_add(tick));
  while (ticked < 3) usleep(1000);
}

static void *outlive_main(void *unused) {
  usleep(300 * 1000);
  watch();
  other_is_done = true;
  return unused;
}

static void say_goodbye(void) { puts(other_is_done ? "after the other thread" : "too early"); }

// Threads that start later inherit this.
static void die_on_open(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
}

int main(int count, char **arguments) {
  CHECK(count == 2);
  alarm(30);
  if (strcmp(arguments[1], "files") == 0) die_on_open();
  watch();
  if (strcmp(arguments[1], "signal") == 0) {
    // Only a thread that does not block it can be killed by it.
    sigset_t set;
    int taken;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    kill(getpid(), SIGUSR1);
    watch();
    CHECK(sigwait(&set, &taken) == 0 && taken == SIGUSR1);
  } else if (strcmp(arguments[1], "fork") == 0) {
    int status = 0;
    pid_t child = fork();
    if (child) CHECK(waitpid(child, &status, 0) == child && status == 0);
    if (!child) alarm(30);
    watch();
  } else if (strcmp(arguments[1], "leave") == 0) {
    pthread_t thread;
    atexit(say_goodbye);
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(NULL);
  }
  return 0;
}
