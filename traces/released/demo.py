"""Driver calls under Python frames. The last free is of memory that was freed before."""
import ctypes

cuda = ctypes.CDLL("libcuda.so.1")


class Buffer:
    def __init__(self, size):
        self.pointer = ctypes.c_uint64()
        cuda.cuMemAlloc_v2(ctypes.byref(self.pointer), ctypes.c_size_t(size))

    def close(self):
        cuda.cuMemFree_v2(self.pointer)


def main():
    context = ctypes.c_void_p()
    cuda.cuInit(0)
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    cuda.cuCtxSetCurrent(context)
    buffer = Buffer(5 << 30)
    buffer.close()
    buffer.close()


main()
