// Included before probe.c when it is built for a tarball. glibc 2.34 gave these functions new versions; asking for the
// first lets the program start on glibc 2.28.
#pragma once

__asm__(".symver dlerror,dlerror@GLIBC_2.2.5");
__asm__(".symver dlopen,dlopen@GLIBC_2.2.5");
__asm__(".symver dlsym,dlsym@GLIBC_2.2.5");
__asm__(".symver first_start_main,__libc_start_main@GLIBC_2.2.5");

int first_start_main(void *program, int argc, char **argv, void *init, void *fini, void *loader_fini, void *stack_end);

// The C runtime's own object makes this call, so the linker sends it here. With a new runtime an old glibc runs none of
// the program's constructors, and the probe has none.
int __wrap___libc_start_main(void *program, int argc, char **argv, void *init, void *fini, void *loader_fini,
                             void *stack_end) {
  return first_start_main(program, argc, argv, init, fini, loader_fini, stack_end);
}
