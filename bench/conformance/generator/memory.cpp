// Allocating and freeing, and the choice of addresses for everything else.
#include "actions.h"

namespace {

constexpr size_t kPage = 4096;
constexpr size_t kRegistrablePages = 32;
// Every transfer is shorter than this, so none can run off the end of the host arenas.
constexpr size_t kSlack = 1 << 17;
constexpr size_t kStaleKept = 12;
constexpr size_t kTooMuch = size_t(1) << 46;

alignas(kPage) char pageable[2 * kSlack];
alignas(kPage) char registrable[kRegistrablePages * kPage + kSlack];

struct Stale {
  CUdeviceptr address;
  // After a context has gone, the driver may put its own data there, which a transfer would overwrite.
  bool forTransfers;
};
std::deque<Stale> stale;
LiveSet<Handle<CUmemoryPool>> pools(2);

size_t pickSize() { return misuse() && chance(30) ? 0 : oneOf<size_t>({256, 1000, 4096, 4096, 10000, 65536}); }

bool isHost(Memory kind) { return kind == Memory::pinned || kind == Memory::registered; }

bool isUsable(Memory kind) { return kind != Memory::graph && kind != Memory::dying; }

bool hasRoom(Memory kind) {
  auto all = buffers.all();
  size_t limit = kind == Memory::plain || kind == Memory::pool ? 14 : 6;
  return size_t(std::count_if(all.begin(), all.end(), [&](auto &buffer) { return buffer->kind == kind; })) < limit;
}

void remember(CUdeviceptr address, bool forTransfers) {
  stale.push_back({address, forTransfers});
  if (stale.size() > kStaleKept) stale.pop_front();
}

CUdeviceptr pageableAddress() { return CUdeviceptr(pageable) + 256 * below(4); }

// An address that may or may not belong to something by now. Threads that overlap could not tell which.
CUdeviceptr strayDeviceAddress(const Buffer &near) {
  if (episode.overlapping) return 0;
  CUdeviceptr address = near.base + near.size;
  if (!stale.empty() && chance(70)) {
    const Stale &old = stale[below(stale.size())];
    if (old.forTransfers) address = old.address;
  }
  auto buffer = bufferAt(address);
  if (!buffer) return isHost(near.kind) ? 0 : address;
  buffer->held = true;
  return !isUsable(buffer->kind) || buffer->kind == Memory::mapped ? 0 : address;
}

// Frees one of the kinds that the function is for, or else anything at all.
template <class Free>
void freeSomething(std::initializer_list<Memory> kinds, bool wrongly, Free free, bool inStream = false) {
  auto buffer = buffers.pick([&](const Buffer &candidate) {
    return !candidate.held && (wrongly || std::count(kinds.begin(), kinds.end(), candidate.kind));
  });
  if (!buffer) return;
  CUdeviceptr address = buffer->base;
  if (wrongly && chance(65)) {
    CUdeviceptr old = stale.empty() || episode.overlapping ? 0 : stale[below(stale.size())].address;
    address = oneOf<CUdeviceptr>({old, old, old, address + 1, address + buffer->size / 2, pageableAddress(), 0});
    if (address - buffer->base >= buffer->size) buffer = bufferAt(address);
    if (buffer && (buffer->held || !borrow(buffer))) return;
  }
  if (!free(address) || !buffer) return;
  if (inStream && buffer->kind != Memory::pool && buffer->kind != Memory::graph) {
    buffer->kind = Memory::dying;
    buffer->held = true;
  } else {
    retire(buffer);
  }
}

void allocatePlain(size_t size) {
  CUdeviceptr base;
  if (CALL(cuMemAlloc, &base, size)) addBuffer(Memory::plain, base, size, currentContext());
}

void allocateAsync(CUmemoryPool pool) {
  CUstream stream = pickStream().handle;
  Memory kind = isCapturing(stream) ? Memory::graph : Memory::pool;
  if (!hasRoom(kind) || (kind == Memory::graph && !episode.graphMemory)) return;
  CUdeviceptr base;
  size_t size = pickSize();
  if (pool ? CALL(cuMemAllocFromPoolAsync, &base, size, pool, stream) : CALL(cuMemAllocAsync, &base, size, stream)) {
    addBuffer(kind, base, size, nullptr);
  }
}

void freeAsync(bool wrongly) {
  CUstream stream = pickStream().handle;
  freeSomething(
      {Memory::pool, Memory::graph}, wrongly,
      [&](CUdeviceptr address) { return CALL(cuMemFreeAsync, address, stream); }, true);
}

}  // namespace

std::shared_ptr<Buffer> addBuffer(Memory kind, CUdeviceptr base, size_t size, CUcontext owner) {
  if (!base || !size) return nullptr;
  auto buffer = buffers.add(owner);
  buffer->kind = kind;
  buffer->base = base;
  buffer->size = size;
  return buffer;
}

std::shared_ptr<Buffer> bufferAt(CUdeviceptr address) {
  for (const auto &buffer : buffers.all()) {
    if (address - buffer->base < buffer->size) return buffer;
  }
  return nullptr;
}

void retire(const std::shared_ptr<Buffer> &buffer) {
  remember(buffer->base, buffer->kind == Memory::plain || buffer->kind == Memory::pool);
  buffers.forget(buffer);
}

void forgetMemoryOf(CUcontext context) {
  for (const auto &buffer : buffers.all()) {
    if (buffer->owner == context) retire(buffer);
  }
  for (Stale &old : stale) old.forTransfers = false;
}

CUdeviceptr pickSpan(Side side, size_t bytes, bool mayBeMapped) {
  mayBeMapped = mayBeMapped && hasLiveContext();
  bool wrong = misuse();
  if (side != Side::device && chance(side == Side::host ? 40 : 15)) return pageableAddress();
  if (side == Side::device && wrong && chance(10)) return chance(50) ? pageableAddress() : 0;
  bool anyKind = side == Side::unified || (side == Side::device && chance(10));
  // Reusing what is held already leaves the other buffers free to be freed.
  bool heldOnly = chance(85);
  auto suits = [&](const Buffer &buffer) {
    return isUsable(buffer.kind) && (mayBeMapped || buffer.kind != Memory::mapped) &&
           (anyKind || isHost(buffer.kind) == (side == Side::host)) && (wrong || buffer.size >= bytes);
  };
  auto buffer = buffers.pick([&](const Buffer &candidate) { return suits(candidate) && candidate.held == heldOnly; });
  if (!buffer) buffer = buffers.pick(suits);
  if (!buffer) return pageableAddress();
  buffer->held = true;
  if (wrong && side == Side::device && chance(50)) return strayDeviceAddress(*buffer);
  if (bytes > buffer->size) return buffer->base;
  size_t last = buffer->size - bytes;
  if (wrong && bytes > 4 && buffer->kind != Memory::mapped) return buffer->base + last + oneOf({1, 4});
  return buffer->base + oneOf<size_t>({0, 0, last, below(last / 256 + 1) * 256});
}

void stockMemory() {
  if (hasRoom(Memory::plain)) allocatePlain(65536);
}

void freeSomeMemory() {
  for (const auto &buffer : buffers.all()) {
    if (buffer->kind == Memory::dying) {
      retire(buffer);
    } else if (buffer->kind == Memory::graph) {
      CALL(cuMemFree, buffer->base);
      buffers.forget(buffer);
    } else if (buffer->kind == Memory::plain && chance(10) && CALL(cuMemFree, buffer->base)) {
      retire(buffer);
    }
  }
}

ACTION(memory, allocate, 8) {
  if (hasRoom(Memory::plain)) allocatePlain(chance(1) ? kTooMuch : pickSize());
}

ACTION(memory, allocatePitched, 2) {
  CUdeviceptr base;
  size_t pitch, width = misuse() ? 0 : oneOf({100, 512, 700}), height = misuse() ? 0 : 1 + below(8);
  if (hasRoom(Memory::plain) && CALL(cuMemAllocPitch, &base, &pitch, width, height, misuse() ? 3 : oneOf({4, 8, 16}))) {
    addBuffer(Memory::plain, base, pitch * height, currentContext());
  }
}

ACTION(memory, allocateManaged, 2) {
  CUdeviceptr base;
  size_t size = pickSize();
  if (hasRoom(Memory::managed) && CALL(cuMemAllocManaged, &base, size, misuse() ? oneOf({0, 4}) : 1)) {
    addBuffer(Memory::managed, base, size, currentContext());
  }
}

ACTION(memory, allocatePinned, 3) {
  void *base = nullptr;
  size_t size = pickSize();
  if (!hasRoom(Memory::pinned)) return;
  if (chance(50) ? CALL(cuMemAllocHost, &base, size) : CALL(cuMemHostAlloc, &base, size, misuse() ? 64 : below(4))) {
    addBuffer(Memory::pinned, CUdeviceptr(base), size, currentContext());
  }
}

ACTION(memory, registerHost, 2) {
  char *base = registrable + kPage * below(kRegistrablePages);
  size_t size = misuse() && chance(30) ? 0 : oneOf<size_t>({kPage, 2 * kPage, 1000});
  if (misuse()) {
    auto other = buffers.pick([](const Buffer &buffer) { return isHost(buffer.kind); });
    if (other) base = (char *)other->base, size = other->size;
  }
  if (hasRoom(Memory::registered) && CALL(cuMemHostRegister, base, size, below(4))) {
    addBuffer(Memory::registered, CUdeviceptr(base), size, currentContext());
  }
}

ACTION(memory, allocateFromDefaultPool, 8) { allocateAsync(nullptr); }

ACTION(memory, allocateFromPool, 2) {
  if (auto pool = pools.pick()) allocateAsync(pool->handle);
}

ACTION(memory, freeDevice, 12) {
  freeSomething({Memory::plain, Memory::managed, Memory::pool}, misuse(),
                [](CUdeviceptr address) { return CALL(cuMemFree, address); });
}

ACTION(memory, freeHost, 4) {
  freeSomething({Memory::pinned}, misuse(), [](CUdeviceptr address) { return CALL(cuMemFreeHost, (void *)address); });
}

ACTION(memory, unregisterHost, 3) {
  freeSomething({Memory::registered}, misuse(),
                [](CUdeviceptr address) { return CALL(cuMemHostUnregister, (void *)address); });
}

ACTION(memory, freeInStream, 6) { freeAsync(false); }

ACTION(memory, freeAnythingInStream, 6) {
  if (misuse()) freeAsync(true);
}

ACTION(memory, createOrDestroyPool, 1) {
  CUmemoryPool handle;
  if (misuse()) {
    if (CALL(cuDeviceGetDefaultMemPool, &handle, 0)) CALL(cuMemPoolDestroy, handle);
    return;
  }
  CUmemPoolProps properties = {};
  properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  if (!CALL(cuMemPoolCreate, &handle, &properties)) return;
  // Only an unused pool is destroyed: drivers have crashed later on where one had allocations or pending frees.
  if (pools.full()) {
    CALL(cuMemPoolDestroy, handle);
  } else {
    pools.add(nullptr)->handle = handle;
  }
}

ACTION(memory, trimPool, 1) {
  if (auto pool = pools.pick()) CALL(cuMemPoolTrimTo, pool->handle, 0);
}

ACTION(memory, prefetch, 1) {
  Memory kind = misuse() ? Memory::plain : Memory::managed;
  auto buffer = buffers.pick([&](const Buffer &candidate) { return candidate.kind == kind; });
  if (!buffer) return;
  buffer->held = true;
  CUmemLocation device = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  if (chance(50)) {
    CALL(cuMemPrefetchAsync, buffer->base, buffer->size, device, 0, pickStream().handle);
  } else {
    CALL(cuMemAdvise, buffer->base, buffer->size, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device);
  }
}

ACTION(memory, createArray, 2) {
  if (arrays.full()) return;
  size_t width = misuse() ? 0 : oneOf({64, 256}), height = oneOf({0, 0, 8}), depth = height ? oneOf({0, 4}) : 0;
  unsigned channels = misuse() ? 3 : oneOf({1, 4});
  CUDA_ARRAY_DESCRIPTOR flat = {width, height, CU_AD_FORMAT_UNSIGNED_INT8, channels};
  CUDA_ARRAY3D_DESCRIPTOR deep = {width, height, depth, CU_AD_FORMAT_UNSIGNED_INT8, channels, 0};
  CUarray handle;
  if (!(depth || chance(30) ? CALL(cuArray3DCreate, &handle, &deep) : CALL(cuArrayCreate, &handle, &flat))) return;
  auto array = arrays.add(currentContext());
  array->handle = handle;
  array->rowBytes = width * channels;
  array->height = height;
  array->depth = depth;
}

ACTION(memory, destroyArray, 1) {
  auto array = arrays.pickIdle();
  if (array && CALL(cuArrayDestroy, array->handle)) arrays.forget(array);
}
