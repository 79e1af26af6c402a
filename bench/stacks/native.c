// Usage: native ROUNDS DEPTH ROUTES. Prints, for each round, the time of a CUDA call and of a backtrace.
#include <stdio.h>
#include <stdlib.h>

double time_cuda(int depth, unsigned routes);
double time_backtrace(int depth, unsigned routes);

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  int depth = atoi(argv[2]), routes = atoi(argv[3]);
  for (int round = atoi(argv[1]); round > 0; round--) {
    double cuda = time_cuda(depth, routes);
    printf("%f %f\n", cuda, time_backtrace(depth, routes));
  }
}
