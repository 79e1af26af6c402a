#include "domains/host/note.h"

#include <string.h>

#include "base/loader.h"
#include "base/pointers.h"
#include "base/readable.h"
#include "calls/report.h"
#include "domains/host/freed.h"
#include "signal_context.h"
#include "stacks/bounds.h"
#include "stacks/unwind.h"

enum { FATAL = 1 };
typedef enum { ACCESS_NONE, ACCESS_READ, ACCESS_WRITE, ACCESS_EXECUTE, ACCESS_UNKNOWN } Access;

const char *note_signal_name(int number) {
  if (number == SIGSEGV || number == SIGBUS) return number == SIGSEGV ? "SIGSEGV" : "SIGBUS";
  return number == SIGILL ? "SIGILL" : number == SIGFPE ? "SIGFPE" : "SIGABRT";
}

// The context of the signal that the thread was handling when it raised this one, or NULL.
static ucontext_t *earlier_context(const ucontext_t *context) {
  ucontext_t *outermost = pointer_to(unwind_to_signal_context(__builtin_frame_address(0)));
  return outermost == context ? NULL : outermost;
}

// A program's handler often restores the default and raises the signal again. That comes on top of the fault, as under
// Python's faulthandler, or in its place once the handler has returned.
static ucontext_t *context_of_fault(const siginfo_t *info, ucontext_t *context) {
  if (info->si_code > 0) return context;
  ucontext_t *earlier = earlier_context(context);
  return earlier ? earlier : context_is_page_fault(context) ? context : NULL;
}

// Other handlers, such as the JVM's, answer a fault with an abort. A context tells of the thread's last fault whatever
// its own signal is.
static bool answers_fault(const ucontext_t *context) {
  const ucontext_t *earlier = earlier_context(context);
  if (!earlier || !context_is_page_fault(earlier)) return false;
  const siginfo_t *info = context_siginfo(earlier);
  if (info->si_signo == SIGSEGV && word_of(info->si_addr) == context_fault_address(earlier)) return true;
  return sigismember(&context->uc_sigmask, SIGSEGV) && !sigismember(&earlier->uc_sigmask, SIGSEGV);
}

static Access access_of(const siginfo_t *info, const ucontext_t *fault, uintptr_t address) {
  if (!fault || info->si_code == SI_KERNEL) return ACCESS_NONE;
  bool is_detailed = context_is_page_fault(fault);
  if (!is_detailed && info->si_code <= 0 && !address) return ACCESS_NONE;
  if (address == context_instruction(fault)) return ACCESS_EXECUTE;
  return !is_detailed ? ACCESS_UNKNOWN : context_fault_wrote(fault) ? ACCESS_WRITE : ACCESS_READ;
}

static bool is_overflow(const ucontext_t *fault, uintptr_t address) {
  uintptr_t top = context_stack_pointer(fault) - ARCH_RED_ZONE;
  return address + ARCH_PAGE_SIZE - top < MAX_FRAME_SIZE && !is_readable(top, 1);
}

static void note_fault(int number, const siginfo_t *info, ucontext_t *context, bool is_careful) {
  ucontext_t *fault = context_of_fault(info, context);
  if (fault && !is_careful) unwind_from_context = word_of(fault);
  uintptr_t address = info->si_code > 0 ? word_of(info->si_addr) : fault ? context_fault_address(fault) : 0;
  Access access = access_of(info, fault, address);
  if (access == ACCESS_NONE) address = 0;
  // A call through a wild pointer leaves no unwind rule to go by, only its return address.
  if (access == ACCESS_EXECUTE && fault == context && is_readable(context_stack_pointer(fault), sizeof address))
    context_leave_function(fault);
  if (number == SIGBUS) return REPORT(SIGBUS, FATAL, address, access);
  bool overflows = access != ACCESS_NONE && access != ACCESS_EXECUTE && is_overflow(fault, address);
  REPORT(SIGSEGV, FATAL, address, access, overflows, fault ? freed_by_header(fault) : 0);
}

static bool find_library(const char *soname, LoadedModule *module) {
  Object object;
  if (!loaded_library(soname, &object)) return false;
  *module = object_module(&object);
  return true;
}

// glibc leaves it for debuggers, after an unsigned size.
static const char *abort_message(void) {
  LoadedModule libc;
  const char *const *message = find_library("libc.so.6", &libc) ? elf_variable(&libc, "__abort_msg") : NULL;
  return message && *message ? *message + sizeof(unsigned) : NULL;
}

static const char *exception_type(void) {
  LoadedModule runtime;
  if (!find_library("libstdc++.so.6", &runtime) && !find_library("libc++abi.so.1", &runtime)) return NULL;
  const char *const *(*current_type)(void) = elf_function(&runtime, "__cxa_current_exception_type", NULL);
  const char *const *type = current_type ? current_type() : NULL;
  return type ? type[1] + (*type[1] == '*') : NULL;
}

static void note_abort(const ucontext_t *context) {
  const char *message = abort_message();
  // Asking for the exception can call malloc, whose lock an abort with a message may hold.
  if (!message) return REPORT(SIGABRT, FATAL, 0, word_of(exception_type()), 0, 0);
  const ucontext_t *earlier = earlier_context(context), *first = earlier ? earlier : context;
  bool is_refusal = strstr(message, "invalid pointer") || strstr(message, "invalid size");
  REPORT(SIGABRT, FATAL, word_of(message), 0, freed_by_header(first), is_refusal ? freed_by_caller(first) : 0);
}

void note_crash(int number, const siginfo_t *info, ucontext_t *context, bool is_careful) {
  unwind_from_context = is_careful ? 0 : word_of(context);
  if (number == SIGABRT && !answers_fault(context)) return note_abort(context);
  if (number != SIGILL && number != SIGFPE) return note_fault(number, info, context, is_careful);
  uint64_t code = info->si_code > 0 ? (uint64_t)info->si_code : 0;
  if (number == SIGILL) return REPORT(SIGILL, FATAL, code);
  REPORT(SIGFPE, FATAL, code);
}
