// Device memory is host memory, and a freed block's address is the next one handed out, as on a real driver.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "driver.h"

typedef enum { FREED = 0, DEVICE = 1, MANAGED = 2, PINNED = 4, POOLED = 8 } Kind;

enum { MEMORY_TYPE_HOST = 1, MEMORY_TYPE_DEVICE = 2 };
enum {
  POINTER_CONTEXT = 1,
  POINTER_MEMORY_TYPE = 2,
  POINTER_IS_MANAGED = 8,
  POINTER_DEVICE = 9,
  POINTER_RANGE_START = 11,
  POINTER_RANGE_SIZE = 12,
};

typedef struct Block {
  CUdeviceptr start;
  size_t size, capacity;
  Kind kind;
  CUcontext context;
  struct Block *next;
} Block;

static Block *blocks;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void lock(void) { pthread_mutex_lock(&mutex); }
static void unlock(void) { pthread_mutex_unlock(&mutex); }
__attribute__((constructor)) static void survive_fork(void) { pthread_atfork(lock, unlock, unlock); }

static Block *free_block(size_t size) {
  for (Block *block = blocks; block; block = block->next) {
    if (block->kind == FREED && block->capacity >= size) return block;
  }
  void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return NULL;
  Block *block = malloc(sizeof *block);
  *block = (Block){.start = (uintptr_t)memory, .capacity = size, .next = blocks};
  return blocks = block;
}

static CUresult allocate(void *pointer, size_t size, Kind kind) {
  CUcontext context;
  TRY(current_context(&context));
  if (!pointer || !size) return CUDA_ERROR_INVALID_VALUE;
  lock();
  Block *block = size <= (size_t)16 << 30 ? free_block(size) : NULL;
  if (block) {
    block->size = size;
    block->kind = kind;
    block->context = context;
    memcpy(pointer, &block->start, sizeof block->start);
  }
  unlock();
  return block ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

// A copy of the live block that holds the address; its kind is FREED if there is none.
static Block block_at(CUdeviceptr address) {
  Block found = {0};
  lock();
  for (Block *block = blocks; block; block = block->next) {
    if (block->kind != FREED && address - block->start < block->size) found = *block;
  }
  unlock();
  return found;
}

static CUresult release(CUdeviceptr address, Kind kinds, bool waits) {
  if (!address) return CUDA_SUCCESS;
  CUcontext owner = NULL;
  bool managed = false;
  lock();
  for (Block *block = blocks; block && !owner; block = block->next) {
    if (block->start != address || !(block->kind & kinds)) continue;
    managed = block->kind == MANAGED;
    block->kind = FREED;
    owner = block->context;
  }
  unlock();
  if (owner && waits) wait_until(managed ? all_idle_at : owner->idle_at);
  return owner ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

void free_memory_of(CUcontext context) {
  lock();
  for (Block *block = blocks; block; block = block->next) {
    if (block->context == context && block->kind != POOLED) block->kind = FREED;
  }
  unlock();
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t size) {
  ENTER();
  return allocate(pointer, size, DEVICE);
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t size, unsigned flags) {
  ENTER();
  return allocate(pointer, size, MANAGED);
}

CUresult cuMemAllocHost(void **pointer, size_t size) {
  ENTER();
  return allocate(pointer, size, PINNED);
}

CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags) {
  ENTER();
  return allocate(pointer, size, PINNED);
}

CUresult cuMemAllocAsync(CUdeviceptr *pointer, size_t size, CUstream stream) {
  ENTER();
  TRY(resolve_stream(&stream));
  return allocate(pointer, size, POOLED);
}

CUresult cuMemFree(CUdeviceptr pointer) {
  ENTER();
  return release(pointer, DEVICE | MANAGED | POOLED, true);
}

CUresult cuMemFree_v9(CUstream stream, CUdeviceptr pointer) {
  ENTER();
  return release(pointer, DEVICE, false);
}

CUresult cuMemFreeHost(void *pointer) {
  ENTER();
  return release((uintptr_t)pointer, PINNED, true);
}

CUresult cuMemFreeAsync(CUdeviceptr pointer, CUstream stream) {
  ENTER();
  TRY(resolve_stream(&stream));
  return release(pointer, DEVICE | POOLED, false);
}

CUresult cuMemGetAddressRange(CUdeviceptr *base, size_t *size, CUdeviceptr pointer) {
  ENTER();
  Block block = block_at(pointer);
  if (block.kind == FREED) return CUDA_ERROR_NOT_FOUND;
  if (base) *base = block.start;
  if (size) *size = block.size;
  return CUDA_SUCCESS;
}

static CUresult describe(void *value, int attribute, Block block) {
  switch (attribute) {
    case POINTER_CONTEXT:
      *(CUcontext *)value = block.context;
      return CUDA_SUCCESS;
    case POINTER_MEMORY_TYPE:
      *(int *)value = block.kind == FREED ? 0 : block.kind == PINNED ? MEMORY_TYPE_HOST : MEMORY_TYPE_DEVICE;
      return CUDA_SUCCESS;
    case POINTER_IS_MANAGED:
      *(int *)value = block.kind == MANAGED;
      return CUDA_SUCCESS;
    case POINTER_DEVICE:
      *(int *)value = block.context ? block.context->device : -2;
      return CUDA_SUCCESS;
    case POINTER_RANGE_START:
      *(CUdeviceptr *)value = block.start;
      return CUDA_SUCCESS;
    case POINTER_RANGE_SIZE:
      *(size_t *)value = block.size;
      return CUDA_SUCCESS;
    default:
      return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuPointerGetAttribute(void *value, int attribute, CUdeviceptr pointer) {
  ENTER();
  Block block = block_at(pointer);
  return block.kind == FREED ? CUDA_ERROR_INVALID_VALUE : describe(value, attribute, block);
}

CUresult cuPointerGetAttributes(unsigned count, int *attributes, void **values, CUdeviceptr pointer) {
  ENTER();
  for (unsigned i = 0; i < count; i++) TRY(describe(values[i], attributes[i], block_at(pointer)));
  return CUDA_SUCCESS;
}

static CUresult prepare_access(CUdeviceptr address, size_t size, CUstream stream, bool waits) {
  TRY(resolve_stream(&stream));
  Block block = block_at(address);
  if (block.kind == FREED || size > block.start + block.size - address) return CUDA_ERROR_INVALID_VALUE;
  if (waits) wait_until(stream->idle_at);
  return CUDA_SUCCESS;
}

static CUresult upload(CUdeviceptr to, const void *from, size_t size, CUstream stream, bool waits) {
  TRY(prepare_access(to, size, stream, waits));
  memcpy((void *)to, from, size);
  return CUDA_SUCCESS;
}

static CUresult download(void *to, CUdeviceptr from, size_t size, CUstream stream, bool waits) {
  TRY(prepare_access(from, size, stream, waits));
  memcpy(to, (void *)from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  ENTER();
  return upload(to, from, size, NULL, true);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  ENTER();
  return upload(to, from, size, stream, false);
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  ENTER();
  return download(to, from, size, NULL, true);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER();
  return download(to, from, size, stream, block_at((uintptr_t)to).kind != PINNED);
}

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t size) {
  ENTER();
  TRY(prepare_access(to, size, NULL, false));
  memset((void *)to, value, size);
  return CUDA_SUCCESS;
}
