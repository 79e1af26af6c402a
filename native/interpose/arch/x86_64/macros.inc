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
