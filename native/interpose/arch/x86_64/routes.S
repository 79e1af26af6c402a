// The part of resolve/routes.c that must pass control on with the caller's registers and return address intact.
#include "macros.inc"
#include "resolve/thunks.h"

  .text

// Thunk i pushes i onto pending_routes and jumps to that route's wrapper.
  .hidden route_thunks
begin route_thunks
  .set index, 0
  .rept MAX_ROUTES
  endbr64
  mov $index, %r11d
  jmp 1f
  .balign THUNK_SIZE
  .set index, index + 1
  .endr
1:
  mov pending_routes@gottpoff(%rip), %r10
  shlq $ROUTE_BITS, %fs:(%r10)
  or %r11, %fs:(%r10)
  imul $ROUTE_SIZE, %r11
  lea routes(%rip), %r10
  jmp *(%r10, %r11)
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
