// The state that the kernel saves when it calls a signal handler.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

enum { ARCH_GENERAL_REGISTERS = REG_RSP };

static inline uintptr_t context_register(const ucontext_t *context, int number) {
  return (uintptr_t)context->uc_mcontext.gregs[number];
}

static inline uintptr_t context_instruction(const ucontext_t *context) { return context_register(context, REG_RIP); }
static inline uintptr_t context_stack_pointer(const ucontext_t *context) { return context_register(context, REG_RSP); }

// Some sandboxes tell the address of a page fault, but neither that it was one nor whether it wrote.
static inline bool context_is_page_fault(const ucontext_t *context) {
  return context_register(context, REG_TRAPNO) == 14;
}
static inline bool context_fault_wrote(const ucontext_t *context) { return context_register(context, REG_ERR) & 2; }
static inline uintptr_t context_fault_address(const ucontext_t *context) { return context_register(context, REG_CR2); }

// The kernel's mask is shorter than libc's, and the siginfo follows it. It is filled in only under SA_SIGINFO.
static inline const siginfo_t *context_siginfo(const ucontext_t *context) {
  return (const siginfo_t *)((const char *)&context->uc_sigmask + _NSIG / 8);
}

// For a context at a function's first instruction, and with a readable stack: puts it within the caller's call.
static inline void context_leave_function(ucontext_t *context) {
  context->uc_mcontext.gregs[REG_RIP] = *(const greg_t *)context_stack_pointer(context) - 1;
  context->uc_mcontext.gregs[REG_RSP] += sizeof(greg_t);
}
