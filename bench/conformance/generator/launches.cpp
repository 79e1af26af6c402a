// Modules, libraries and launches. The kernel touches no memory, so no argument can make it fault.
#include "actions.h"

namespace {

constexpr char kSource[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .global .align 4 .b8 table[1024];
.visible .entry idle(.param .u64 pointer, .param .u32 count) { ret; }
)";

const void *image = kSource;

void addKernel(const std::shared_ptr<Code> &code, CUfunction handle, CUcontext owner) {
  auto kernel = kernels.add(owner);
  kernel->handle = handle;
  kernel->code = code;
  kernel->contextFree = !owner;
}

void findKernel(const std::shared_ptr<Code> &code) {
  const char *name = chance(2) ? "missing" : "idle";
  CUfunction function;
  CUkernel kernel;
  if (code->module) {
    if (CALL(cuModuleGetFunction, &function, code->module, name)) addKernel(code, function, code->owner);
  } else if (CALL(cuLibraryGetKernel, &kernel, code->library, name)) {
    if (chance(60)) {
      addKernel(code, CUfunction(kernel), nullptr);
    } else if (CALL(cuKernelGetFunction, &function, kernel)) {
      addKernel(code, function, currentContext());
    }
  }
}

void load() {
  CUmodule module = nullptr;
  CUlibrary library = nullptr;
  bool loaded = chance(60) ? CALL(cuModuleLoadData, &module, image)
                           : CALL(cuLibraryLoadData, &library, image, nullptr, nullptr, 0, nullptr, nullptr, 0);
  if (!loaded) return;
  auto code = codes.add(module ? currentContext() : nullptr);
  code->module = module;
  code->library = library;
  findKernel(code);
}

void spoil(CUDA_KERNEL_NODE_PARAMS &params) {
  switch (below(7)) {
    case 0:
      *oneOf({&params.gridDimX, &params.gridDimY, &params.gridDimZ}) = 0;
      break;
    case 1:
      *oneOf({&params.blockDimX, &params.blockDimY, &params.blockDimZ}) = 0;
      break;
    case 2:
      params.blockDimX = 1025;
      break;
    case 3:
      params.blockDimX = 64, params.blockDimY = 32;
      break;
    case 4:
      params.blockDimX = 1, params.blockDimZ = 65;
      break;
    case 5:
      *oneOf({&params.gridDimY, &params.gridDimZ}) = 65536;
      break;
    default:
      params.sharedMemBytes = oneOf({49153, 1 << 20});
  }
}

}  // namespace

// Compiles once, since each load of PTX would take milliseconds. The linker's state owns the image, so it stays.
void compileKernels() {
  CUlinkState linker;
  void *cubin;
  size_t size;
  if (CALL(cuLinkCreate, 0, nullptr, nullptr, &linker) &&
      CALL(cuLinkAddData, linker, CU_JIT_INPUT_PTX, (void *)kSource, sizeof kSource, "idle", 0, nullptr, nullptr) &&
      CALL(cuLinkComplete, linker, &cubin, &size)) {
    image = cubin;
  }
}

void stockKernels() {
  if (!codes.full()) load();
}

bool pickLaunch(Launch &launch, CUcontext context) {
  auto kernel = kernels.pickNear(context);
  if (!kernel || !borrow(kernel->code)) return false;
  kernel->code->held = true;
  if (auto buffer = buffers.pick([](const Buffer &candidate) { return candidate.held; })) launch.pointer = buffer->base;
  CUDA_KERNEL_NODE_PARAMS &params = launch.params;
  params.func = kernel->handle;
  params.gridDimX = params.gridDimY = params.gridDimZ = params.blockDimY = params.blockDimZ = 1;
  params.blockDimX = oneOf({1, 128, 1024});
  params.sharedMemBytes = oneOf({0, 0, 0, 49152});
  params.kernelParams = launch.args;
  if (misuse()) spoil(params);
  return true;
}

ACTION(launches, loadCode, 1) {
  if (!codes.full()) load();
}

ACTION(launches, unloadCode, 1) {
  auto code = chance(30) ? codes.pickIdle() : nullptr;
  if (!code) return;
  for (const auto &buffer : buffers.all()) {
    if (buffer->code == code && (buffer->held || !borrow(buffer))) return;
  }
  if (!(code->module ? CALL(cuModuleUnload, code->module) : CALL(cuLibraryUnload, code->library))) return;
  codes.forget(code);
  kernels.forgetIf([&](const Kernel &kernel) { return kernel.code == code; });
  buffers.forgetIf([&](const Buffer &buffer) { return buffer.code == code; });
}

ACTION(launches, lookUpKernel, 1) {
  auto code = codes.pick();
  if (code && !kernels.full()) findKernel(code);
}

ACTION(launches, lookUpGlobal, 1) {
  auto code = codes.pick();
  CUdeviceptr base;
  size_t size;
  if (!code) return;
  bool found = code->module ? CALL(cuModuleGetGlobal, &base, &size, code->module, "table")
                            : CALL(cuLibraryGetGlobal, &base, &size, code->library, "table");
  if (!found || bufferAt(base)) return;
  auto buffer = addBuffer(Memory::global, base, size, code->module ? code->owner : currentContext());
  if (buffer) buffer->code = code;
}

ACTION(launches, allowSharedMemory, 1) {
  auto kernel = kernels.pick([](const Kernel &candidate) { return candidate.code->module; });
  if (!kernel || !borrow(kernel->code)) return;
  int bytes = misuse() ? 1 << 20 : oneOf({49152, 65536});
  CALL(cuFuncSetAttribute, kernel->handle, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes);
}

ACTION(launches, launchKernel, 16) {
  StreamChoice stream = pickStream();
  Launch launch;
  if (!pickLaunch(launch, stream.context)) return;
  const CUDA_KERNEL_NODE_PARAMS &p = launch.params;
  if (chance(70)) {
    CALL(cuLaunchKernel, p.func, p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ,
         p.sharedMemBytes, stream.handle, launch.args, nullptr);
  } else if (chance(80)) {
    CUlaunchConfig config = {p.gridDimX,  p.gridDimY,       p.gridDimZ,    p.blockDimX, p.blockDimY,
                             p.blockDimZ, p.sharedMemBytes, stream.handle, nullptr,     0};
    CALL(cuLaunchKernelEx, &config, p.func, launch.args, nullptr);
  } else {
    CALL(cuLaunchCooperativeKernel, p.func, p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX, p.blockDimY, p.blockDimZ,
         p.sharedMemBytes, stream.handle, launch.args);
  }
}
