// Every module that uses NVTX has its own copy of it. On first use a copy asks getenv for a tool's library, opens it,
// and has its initialiser fill in tables of functions. Where the variable is not set we name ourselves; where it is,
// we wrap the profiler's initialiser. The environment itself is never changed, so a profiler can set it at any time.
#pragma once

#define NVTX_INITIALIZER "InitializeInjectionNvtx2"
#define NVTX_EXTENSION_INITIALIZER "InitializeInjectionNvtxExtension"

// The answer to dlsym for one of those names, or NULL to leave it to the loader.
void *nvtx_initializer_in(void *handle, const char *name);
