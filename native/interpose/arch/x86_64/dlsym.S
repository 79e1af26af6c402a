// The entry of resolve/dlsym.c, which must pass control on with the caller's return address intact.
#include "macros.inc"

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

  .section .note.GNU-stack, "", @progbits
