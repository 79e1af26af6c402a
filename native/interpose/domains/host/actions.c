#include "domains/host/actions.h"

#include <stdatomic.h>

#include "base/compiler.h"
#include "base/loader.h"
#include "log/file.h"

typedef int SetAction(int number, const struct sigaction *action, struct sigaction *old);
typedef sighandler_t SetHandler(int number, sighandler_t handler);

static SignalHandler *_Atomic stand_in;

// libc's own. Another interposer, such as the JVM's libjsig, may answer with an action that is not the kernel's.
static SetAction *set_action;

// The default actions, with their flags and masks, that the stand-in took the place of.
static struct sigaction defaults[SIGSEGV + 1];

static bool is_crash(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE || number == SIGABRT;
}

static bool is_stand_in(sighandler_t handler) { return stand_in && (void *)handler == (void *)stand_in; }

static void replace_default(int number) {
  PRESERVE_ERRNO;
  struct sigaction old;
  if (set_action(number, NULL, &old) != 0 || old.sa_handler != SIG_DFL) return;
  defaults[number] = old;
  // Only a fault can be for want of stack. An alternate stack may be too small, which the kernel answers with SIGSEGV.
  struct sigaction ours = {.sa_sigaction = stand_in, .sa_flags = SA_SIGINFO | (number == SIGSEGV ? SA_ONSTACK : 0)};
  sigfillset(&ours.sa_mask);
  set_action(number, &ours, &old);
  // Another thread has just set an action.
  if (old.sa_handler != SIG_DFL) set_action(number, &old, NULL);
}

bool actions_stand_in(SignalHandler *handler) {
  Object libc;
  if (stand_in) return true;
  if (!loaded_library("libc.so.6", &libc)) return false;
  LoadedModule module = object_module(&libc);
  set_action = elf_function(&module, "sigaction", NULL);
  if (!set_action) return false;
  if (atomic_exchange(&stand_in, handler)) return true;
  for (int number = 1; number <= SIGSEGV; number++) {
    if (is_crash(number)) replace_default(number);
  }
  return true;
}

bool actions_stands_in_for(int number) {
  struct sigaction action;
  return stand_in && set_action(number, NULL, &action) == 0 && is_stand_in(action.sa_handler);
}

void actions_stand_down(int number) { set_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL); }

// The child of a vfork shares `defaults` with its parent.
static void after_change(int number) {
  if (stand_in && is_crash(number) && file_is_ours()) replace_default(number);
}

static int change_action(SetAction *next, int number, const struct sigaction *action, struct sigaction *old) {
  int result = next(number, action, old);
  if (result != 0 || !is_crash(number)) return result;
  if (old && is_stand_in(old->sa_handler)) *old = defaults[number];
  if (action) after_change(number);
  return result;
}

static sighandler_t change_handler(SetHandler *next, int number, sighandler_t handler) {
  sighandler_t old = next(number, handler);
  if (old != SIG_ERR) after_change(number);
  return is_stand_in(old) ? SIG_DFL : old;
}

// Signal handlers call these, so each is looked up at load.
#define DEFINE_NEXT(name)               \
  static void *next_##name(void) {      \
    static void *_Atomic next;          \
    return next_function(&next, #name); \
  }                                     \
  __attribute__((constructor)) static void find_##name(void) { next_##name(); }

#define WRAP_ACTION(name)                                                              \
  DEFINE_NEXT(name)                                                                    \
  EXPORT int name(int number, const struct sigaction *action, struct sigaction *old) { \
    return change_action(next_##name(), number, action, old);                          \
  }

#define WRAP_HANDLER(name) \
  DEFINE_NEXT(name)        \
  EXPORT sighandler_t name(int number, sighandler_t handler) { return change_handler(next_##name(), number, handler); }

WRAP_ACTION(sigaction)
WRAP_ACTION(__sigaction)
WRAP_HANDLER(signal)
WRAP_HANDLER(bsd_signal)
WRAP_HANDLER(sysv_signal)
WRAP_HANDLER(__sysv_signal)
WRAP_HANDLER(ssignal)
WRAP_HANDLER(sigset)
