#include "arch.h"

// The frame is found through rbp meanwhile, so a debugger can walk from one stack to the other.
__attribute__((noinline)) void arch_call_on_stack(void (*function)(void *), void *argument, void *top) {
  __asm__ volatile("mov %%rsp, %%rbx; mov %%rdx, %%rsp; call *%%rax; mov %%rbx, %%rsp"
                   : "+a"(function), "+D"(argument), "+d"(top)
                   : "r"(__builtin_frame_address(0))
                   : "rbx", "rcx", "rsi", "r8", "r9", "r10", "r11", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                     "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory",
                     "cc");
}
