// Audio effect host (driver API). It tries the card out in a scratch context at start-up,
// then processes blocks, hot-reloading the user's effect from PTX now and then.
#include <cuda.h>
#include <cstdio>
#include <cstdlib>
#include <string>
#define CU(x) do { CUresult r_ = (x); if (r_) { fprintf(stderr, "line %d: CUDA error %d\n", __LINE__, r_); exit(1); } } while (0)

static std::string effect_ptx(int level) {
  return ".version 7.8\n.target sm_90\n.address_size 64\n"
         ".visible .entry effect(.param .u64 p) {\n.reg .b32 %r<3>;\n.reg .b64 %rd<4>;\n"
         "ld.param.u64 %rd1, [p];\nmov.u32 %r1, %tid.x;\nmul.wide.u32 %rd2, %r1, 4;\n"
         "add.u64 %rd3, %rd1, %rd2;\nld.u32 %r2, [%rd3];\nadd.u32 %r2, %r2, " + std::to_string(level) +
         ";\nst.u32 [%rd3], %r2;\nret;\n}\n";
}
static CUdeviceptr reverb_table;
static void ensure_reverb_table() {
  if (reverb_table) return;
  CU(cuMemAlloc(&reverb_table, 192 << 20));
  CU(cuMemsetD32(reverb_table, 1, (192 << 20) / 4));
}
static void self_test(CUdevice dev) {
  CUcontext scratch;
  CU(cuCtxCreate(&scratch, nullptr, 0, dev));
  ensure_reverb_table();
  CU(cuCtxSynchronize());
  CU(cuCtxDestroy(scratch));  // cause: free-after-context-loss
}
int main() {
  CUdevice dev; CUcontext ctx; CUstream s; CUevent done; CUdeviceptr block; unsigned *pcm;
  CUmodule mod = nullptr; CUfunction effect = nullptr;
  CU(cuInit(0)); CU(cuDeviceGet(&dev, 0));
  CU(cuCtxCreate(&ctx, nullptr, 0, dev));
  CU(cuStreamCreate(&s, CU_STREAM_NON_BLOCKING));
  CU(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING));
  CU(cuMemAlloc(&block, 1024));
  CU(cuMemAllocHost((void **)&pcm, 1024));
  for (int i = 0; i < 256; i++) pcm[i] = i;
#ifdef FIXED
  ensure_reverb_table();  // made in the context that stays; the scratch one never touches it
#endif
  self_test(dev);
  CU(cuCtxSetCurrent(ctx));
  for (int n = 0; n < 48000; n++) {
    if (n % 4000 == 0) {
      if (mod) CU(cuModuleUnload(mod));
      CU(cuModuleLoadData(&mod, effect_ptx(1 + n / 4000).c_str()));
      CU(cuModuleGetFunction(&effect, mod, "effect"));
    }
    CUdeviceptr tap = 0;
    void *args[] = {&block};
    CU(cuMemcpyHtoDAsync(block, pcm, 1024, s));
    CU(cuLaunchKernel(effect, 1, 1, 1, 256, 1, 1, 0, s, args, nullptr));
    if (n % 40 == 0) { CU(cuMemAlloc(&tap, 1024)); CU(cuMemcpyDtoDAsync(tap, block, 1024, s)); }
    CU(cuMemcpyDtoHAsync(pcm, block, 1024, s));
    CU(cuEventRecord(done, s));
    CU(cuEventSynchronize(done));
    if (tap) CU(cuMemFree(tap));
  }
  printf("last sample %u\n", pcm[255]);
  CU(cuMemFree(reverb_table));  // expect: free-after-context-loss
  CU(cuModuleUnload(mod)); CU(cuMemFree(block)); CU(cuMemFreeHost(pcm));
  CU(cuEventDestroy(done)); CU(cuStreamDestroy(s)); CU(cuCtxDestroy(ctx));
}
