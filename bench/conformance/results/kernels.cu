// The kernel that the cases load through the driver API, as kernels.cubin.
extern "C" __global__ void touch(char *p) {
  if (p) p[0] = 1;
}
