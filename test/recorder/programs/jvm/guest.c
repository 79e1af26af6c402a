int cuInit(unsigned flags);

int Java_Guest_useCuda(void) { return cuInit(0); }

void Java_Guest_crash(void) {
  static volatile int *volatile null;
  *null = 1;
}
