// Built with different values of FRAME, it has the same addresses and different frames.
void enter(void (*callback)(void)) {
  char padding[FRAME];
  __asm__ volatile("" : : "r"(padding) : "memory");
  callback();
  __asm__ volatile("" : : "r"(padding) : "memory");
}
