// The entries of resolve/dlopen.c. glibc takes a search path and a namespace from the return address, so these reach it by
// a jump.
#include "macros.inc"

  .text

.irp name, dlopen, dlmopen
begin \name
  endbr64
  move_stack 24
  mov %rdi, (%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  call before_\name  // rax: where to pass the call on
  mov (%rsp), %rdi
  mov 8(%rsp), %rsi
  mov 16(%rsp), %rdx
  move_stack -24
  jmp *%rax
end \name
.endr

  .section .note.GNU-stack, "", @progbits
