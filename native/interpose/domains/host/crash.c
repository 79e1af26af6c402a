#include "domains/host/crash.h"

#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/signals.h"
#include "domains/host/actions.h"
#include "domains/host/note.h"
#include "domains/host/signal_stack.h"
#include "log/file.h"
#include "signal_context.h"
#include "threads/ending.h"

enum { NOTE_SECONDS = 3, STACK_NEEDED = 4096 };

// The thread that is noting a crash, and where it goes if that fails.
static _Atomic pid_t noter;
static void *escape[5];

static void forget_noter(void) { noter = 0; }
RESET_AFTER_FORK(forget_noter);

static pid_t own_tid(void) { return (pid_t)syscall(SYS_gettid); }

static void set_mask(const sigset_t *mask) { syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, _NSIG / 8); }

// Lets through only what would bring the thread back to crash_handle.
static void open_escape(int number, bool is_open) {
  sigset_t mask;
  sigfillset(&mask);
  const int escapes[] = {number, SIGSEGV, SIGBUS};
  for (size_t i = 0; is_open && i < COUNT_OF(escapes); i++) {
    if (actions_stands_in_for(escapes[i])) sigdelset(&mask, escapes[i]);
  }
  set_mask(&mask);
}

// The process may be in any state, and a lock that the note needs may never be released. Returns the timer, or -1.
static int start_timer(int number) {
  struct sigevent event = {.sigev_signo = number, .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = own_tid()};
  int timer;
  if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer) != 0) return -1;
  struct itimerspec when = {.it_value.tv_sec = NOTE_SECONDS, .it_interval.tv_sec = NOTE_SECONDS};
  syscall(SYS_timer_settime, timer, 0, &when, NULL);
  return timer;
}

__attribute__((noinline)) static bool try_note(int number, const siginfo_t *info, ucontext_t *context,
                                               bool is_careful) {
  if (__builtin_setjmp(escape)) return false;
  open_escape(number, true);
  note_crash(number, info, context, is_careful);
  return true;
}

static void note_safely(int number, const siginfo_t *info, ucontext_t *context) {
  int timer = start_timer(number);
  mcontext_t registers = context->uc_mcontext;
  for (int attempt = 0; attempt < 2; attempt++) {
    bool is_noted = try_note(number, info, context, attempt > 0);
    open_escape(number, false);
    context->uc_mcontext = registers;
    if (is_noted) break;
  }
  if (timer >= 0) syscall(SYS_timer_delete, timer);
}

// The instruction faults again when the handler returns, and the kernel then logs that as it would have.
static bool recurs(int number, const siginfo_t *info) {
  return info->si_code > 0 && info->si_code != SI_KERNEL && number != SIGABRT &&
         !(number == SIGBUS && info->si_code == BUS_MCEERR_AO);
}

static void let_take_course(int number, siginfo_t *info, ucontext_t *context) {
  actions_stand_down(number);
  if (recurs(number, info)) return;
  sigdelset(&context->uc_sigmask, number);
  if (syscall(SYS_rt_tgsigqueueinfo, getpid(), own_tid(), number, info) != 0)
    syscall(SYS_tgkill, getpid(), own_tid(), number);
}

// A signal from another process says nothing of the thread that happens to get it.
static bool is_own(const siginfo_t *info) { return info->si_code > 0 || info->si_pid == getpid(); }

void crash_handle(int number, siginfo_t *info, void *context) {
  PRESERVE_ERRNO;
  if (noter == own_tid()) __builtin_longjmp(escape, 1);
  // Only a runtime that found this handler by a system call, and passes a signal on to it, can leave these out.
  if (!info || !context) {
    actions_stand_down(number);
    raise(number);
    return;
  }
  if (file_is_ours() && is_own(info)) {
    pid_t none = 0;
    if (atomic_compare_exchange_strong(&noter, &none, own_tid())) {
      ending_by_signal(note_signal_name(number));
      // Under the recorder's lock its own state is half made.
      if (!signals_are_held() && signal_stack_room() >= STACK_NEEDED) note_safely(number, info, context);
      noter = -1;
    } else {
      ending_wait_for_signal();
    }
  }
  let_take_course(number, info, context);
}
