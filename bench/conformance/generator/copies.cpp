// Every form of copy and memset.
#include "actions.h"

extern "C" CUresult cuMemcpyHtoD_v2_ptds(CUdeviceptr, const void *, size_t);
extern "C" CUresult cuMemsetD8Async_ptsz(CUdeviceptr, unsigned char, size_t, CUstream);

// Calls the function or, more often since that is quicker, its asynchronous form.
#define EITHER(function, ...) \
  (chance(30) ? CALL(function, __VA_ARGS__) : CALL(function##Async, __VA_ARGS__, pickStream().handle))

namespace {

size_t pickBytes() { return chance(3) ? 0 : oneOf({16, 64, 256, 256, 1000, 4096}); }
CUdeviceptr device(size_t bytes) { return pickSpan(Side::device, bytes); }
CUdeviceptr unified(size_t bytes) { return pickSpan(Side::unified, bytes); }
CUdeviceptr unmapped(Side side, size_t bytes) { return pickSpan(side, bytes, false); }
void *host(size_t bytes) { return (void *)pickSpan(Side::host, bytes); }

std::shared_ptr<Array> pickArray() {
  auto array = arrays.pickNear(currentContext());
  if (array) array->held = true;
  return array;
}

size_t pickOffset(const Array &array, size_t bytes) {
  return misuse() ? array.rowBytes - bytes + 4 : oneOf<size_t>({0, array.rowBytes - bytes});
}

// Driver 580 crashes on some batches in a green context's stream.
CUstream pickBatchStream() {
  StreamChoice stream = pickStream();
  return isGreen(stream.context) ? CU_STREAM_LEGACY : stream.handle;
}

struct Box {
  size_t width, height, depth;
};

// One end of a 2D or 3D copy.
struct End {
  CUmemorytype type = CU_MEMORYTYPE_DEVICE;
  CUdeviceptr address = 0;
  CUarray array = nullptr;
  size_t x = 0, y = 0, pitch = 0, height = 0;
};

Box pickBox(bool deep) {
  return {chance(2) ? 0 : oneOf<size_t>({16, 64}), chance(2) ? 0 : oneOf<size_t>({1, 2, 4}), deep ? 1 + below(2) : 1};
}

End pickEnd(const Box &box, bool mayBeMapped) {
  End end;
  if (auto array = chance(15) ? pickArray() : nullptr) {
    end.type = CU_MEMORYTYPE_ARRAY;
    end.array = array->handle;
    end.x = pickOffset(*array, box.width);
    return end;
  }
  end.x = chance(20) ? 16 : 0;
  end.y = chance(20);
  end.pitch = misuse() && chance(30) ? box.width / 2 : oneOf<size_t>({end.x + box.width, 128, 512});
  end.height = misuse() && chance(30) ? box.height / 2 : end.y + box.height + below(2);
  size_t rows = (box.depth - 1) * end.height + end.y + std::max<size_t>(box.height, 1) - 1;
  Side side = oneOf({Side::device, Side::device, Side::host, Side::unified});
  end.type = side == Side::device ? CU_MEMORYTYPE_DEVICE
             : side == Side::host ? CU_MEMORYTYPE_HOST
                                  : CU_MEMORYTYPE_UNIFIED;
  end.address = pickSpan(side, rows * end.pitch + end.x + box.width, mayBeMapped);
  return end;
}

template <class Copy>
Copy pickCopy() {
  constexpr bool deep = !std::is_same_v<Copy, CUDA_MEMCPY2D>;
  Box box = pickBox(deep);
  constexpr bool peer = std::is_same_v<Copy, CUDA_MEMCPY3D_PEER>;
  End from = pickEnd(box, !peer), to = pickEnd(box, !peer);
  Copy copy = {};
  copy.srcMemoryType = from.type, copy.dstMemoryType = to.type;
  copy.srcXInBytes = from.x, copy.dstXInBytes = to.x;
  copy.srcY = from.y, copy.dstY = to.y;
  copy.srcPitch = from.pitch, copy.dstPitch = to.pitch;
  copy.srcArray = from.array, copy.dstArray = to.array;
  from.type == CU_MEMORYTYPE_HOST ? void(copy.srcHost = (void *)from.address) : void(copy.srcDevice = from.address);
  to.type == CU_MEMORYTYPE_HOST ? void(copy.dstHost = (void *)to.address) : void(copy.dstDevice = to.address);
  copy.WidthInBytes = box.width;
  copy.Height = box.height;
  if constexpr (deep) {
    copy.srcHeight = from.height, copy.dstHeight = to.height;
    copy.Depth = box.depth;
  }
  return copy;
}

}  // namespace

CUDA_MEMCPY3D pickCopy3D() { return pickCopy<CUDA_MEMCPY3D>(); }

ACTION(copies, upload, 5) {
  size_t bytes = pickBytes();
  EITHER(cuMemcpyHtoD, device(bytes), host(bytes), bytes);
}

ACTION(copies, download, 4) {
  size_t bytes = pickBytes();
  EITHER(cuMemcpyDtoH, host(bytes), device(bytes), bytes);
}

ACTION(copies, copyOnDevice, 4) {
  size_t bytes = pickBytes();
  EITHER(cuMemcpyDtoD, device(bytes), device(bytes), bytes);
}

ACTION(copies, copyUnified, 4) {
  size_t bytes = pickBytes();
  EITHER(cuMemcpy, unified(bytes), unified(bytes), bytes);
}

ACTION(copies, copyPeer, 2) {
  size_t bytes = pickBytes();
  EITHER(cuMemcpyPeer, unmapped(Side::device, bytes), anyContext(), unmapped(Side::device, bytes), anyContext(), bytes);
}

ACTION(copies, usePerThreadForms, 1) {
  size_t bytes = pickBytes();
  if (chance(30)) {
    CALL(cuMemcpyHtoD_v2_ptds, device(bytes), host(bytes), bytes);
  } else {
    CALL(cuMemsetD8Async_ptsz, device(bytes), 0, bytes, nullptr);
  }
}

ACTION(copies, copy2D, 3) {
  auto copy = pickCopy<CUDA_MEMCPY2D>();
  chance(10) ? CALL(cuMemcpy2DUnaligned, &copy) : EITHER(cuMemcpy2D, &copy);
}

ACTION(copies, copy3D, 3) {
  auto copy = pickCopy3D();
  EITHER(cuMemcpy3D, &copy);
}

ACTION(copies, copy3DPeer, 1) {
  auto copy = pickCopy<CUDA_MEMCPY3D_PEER>();
  copy.srcContext = anyContext();
  copy.dstContext = anyContext();
  EITHER(cuMemcpy3DPeer, &copy);
}

ACTION(copies, copyBatch, 2) {
  if (isGreen(currentContext())) return;
  CUdeviceptr to[3], from[3];
  size_t sizes[3], count = 1 + below(3), first = 0;
  for (size_t i = 0; i < count; i++) {
    sizes[i] = pickBytes();
    to[i] = unmapped(Side::unified, sizes[i]);
    from[i] = unmapped(Side::unified, sizes[i]);
  }
  CUmemcpyAttributes attributes = {};
  attributes.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
  CALL(cuMemcpyBatchAsync, to, from, sizes, count, &attributes, &first, 1, pickBatchStream());
}

ACTION(copies, copy3DBatch, 1) {
  if (isGreen(currentContext())) return;
  CUDA_MEMCPY3D_BATCH_OP copies[2] = {};
  for (auto &copy : copies) {
    copy.extent = {64, 1 + below(4), 1 + below(2)};
    copy.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM;
    for (CUmemcpy3DOperand *end : {&copy.src, &copy.dst}) {
      end->type = CU_MEMCPY_OPERAND_TYPE_POINTER;
      end->op.ptr.ptr = unmapped(Side::unified, copy.extent.width * copy.extent.height * copy.extent.depth);
    }
  }
  CALL(cuMemcpy3DBatchAsync, 1 + below(2), copies, 0, pickBatchStream());
}

ACTION(copies, copyArray, 2) {
  auto array = pickArray(), other = pickArray();
  if (!array || !other) return;
  size_t bytes = oneOf({16, 64}), offset = pickOffset(*array, bytes);
  switch (below(5)) {
    case 0:
      EITHER(cuMemcpyHtoA, array->handle, offset, host(bytes), bytes);
      break;
    case 1:
      EITHER(cuMemcpyAtoH, host(bytes), array->handle, offset, bytes);
      break;
    case 2:
      CALL(cuMemcpyDtoA, array->handle, offset, device(bytes), bytes);
      break;
    case 3:
      CALL(cuMemcpyAtoD, device(bytes), array->handle, offset, bytes);
      break;
    default:
      CALL(cuMemcpyAtoA, array->handle, offset, other->handle, pickOffset(*other, bytes), bytes);
  }
}

ACTION(copies, set, 8) {
  size_t bytes = pickBytes(), element = oneOf({1, 2, 4});
  CUdeviceptr address = device(bytes);
  if (element == 1) EITHER(cuMemsetD8, address, 0, bytes);
  if (element == 2) EITHER(cuMemsetD16, address, 0, bytes / 2);
  if (element == 4) EITHER(cuMemsetD32, address, 0, bytes / 4);
}

ACTION(copies, set2D, 4) {
  Box box = pickBox(false);
  size_t pitch = misuse() ? oneOf<size_t>({box.width / 2, 129}) : oneOf<size_t>({box.width, 128, 512});
  size_t element = oneOf({1, 2, 4});
  CUdeviceptr address = device(pitch * (std::max<size_t>(box.height, 1) - 1) + box.width);
  if (element == 1) EITHER(cuMemsetD2D8, address, pitch, 0, box.width, box.height);
  if (element == 2) EITHER(cuMemsetD2D16, address, pitch, 0, box.width / 2, box.height);
  if (element == 4) EITHER(cuMemsetD2D32, address, pitch, 0, box.width / 4, box.height);
}
