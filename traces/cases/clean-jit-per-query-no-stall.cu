// Each query is compiled from PTX, which is slow by itself, while the short kernel of the last one is still unconfirmed.
#include <string>
#include "case.h"

static std::string ptx_for(int query) {
    std::string ptx = ".version 7.0\n.target sm_70\n.address_size 64\n.visible .entry query(.param .u64 p) {\n"
                      ".reg .u64 a; .reg .f32 x;\nld.param.u64 a, [p];\nld.global.f32 x, [a];\n";
    for (int term = 0; term < 1500; term++) ptx += "fma.rn.f32 x, x, x, " + std::to_string(query + term) + ".5;\n";
    return ptx + "st.global.f32 [a], x;\nret;\n}\n";
}

int main() {
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    float* column = device(MB);
    for (int query = 0; query < 4; query++) {
        CUmodule module;
        CUfunction kernel;
        void* args[] = {&column};
        SHOW(cuModuleLoadData(&module, ptx_for(query).c_str()));
        cuModuleGetFunction(&kernel, module, "query");
        cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, args, nullptr);
    }
    cudaDeviceSynchronize();
}
