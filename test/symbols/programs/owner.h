#pragma once

extern "C" int cudaFree(void *);

struct Owner {
  ~Owner() {
    cudaFree(this);  // here: cudaFree
  }
};
