// The places where control must pass on with the caller's registers and return address intact.
#include "resolve/thunks.h"

.macro begin name
  .globl \name
  .type \name, @function
  .p2align 4
\name:
  .cfi_startproc
.endm

.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

.macro move_stack bytes
  sub $\bytes, %rsp
  .cfi_adjust_cfa_offset \bytes
.endm

  .text

// glibc takes the scope of RTLD_NEXT and RTLD_DEFAULT from dlsym's return address, so lookups that are not ours reach
// it by a jump.
begin dlsym
  endbr64
  move_stack 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  mov 24(%rsp), %rdx
  call dlsym_intercept  // rax: the result; rdx: where to pass the lookup on, if anywhere
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  move_stack -24
  test %rdx, %rdx
  jz 1f
  jmp *%rdx
1:
  ret
end dlsym

// Thunk i sets current_route to &routes[i] and jumps to that route's wrapper.
  .hidden route_thunks
begin route_thunks
  .set index, 0
  .rept MAX_ROUTES
  endbr64
  lea routes + index * ROUTE_SIZE(%rip), %r11
  jmp 1f
  .balign THUNK_SIZE
  .set index, index + 1
  .endr
1:
  mov current_route@gottpoff(%rip), %r10
  mov %r11, %fs:(%r10)
  jmp *(%r11)
end route_thunks

// A wrapper for any signature: jumps to the function that route_destination returns.
  .hidden route_forward
begin route_forward
  endbr64
  move_stack 184
  .set offset, 0
  .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
  movaps %\register, offset(%rsp)
  .set offset, offset + 16
  .endr
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  mov %\register, offset(%rsp)
  .set offset, offset + 8
  .endr
  call route_destination
  mov %rax, %r11
  .set offset, 0
  .irp register, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
  movaps offset(%rsp), %\register
  .set offset, offset + 16
  .endr
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  mov offset(%rsp), %\register
  .set offset, offset + 8
  .endr
  move_stack -184
  jmp *%r11
end route_forward

  .section .note.GNU-stack, "", @progbits
