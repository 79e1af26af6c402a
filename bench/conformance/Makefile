# Builds the programs into $(OUT). Needs the CUDA toolkit; running them needs a GPU.
OUT ?= ../../build/conformance
NVCC ?= nvcc
ARCH ?= native
FLAGS = -std=c++17 -g -arch=$(ARCH) -Xcompiler -Wall,-Wextra

objects = $(patsubst %,$(OUT)/objects/%.o,$(filter-out %/kernels.cu,$(wildcard $(1)/*.cpp $(1)/*.cu)))

all: $(OUT)/generate $(OUT)/probe $(OUT)/results $(OUT)/kernels.cubin

$(OUT)/generate: $(call objects,generator)
$(OUT)/probe: $(call objects,probe)
$(OUT)/results: $(call objects,results)
$(OUT)/generate $(OUT)/probe $(OUT)/results:
	$(NVCC) $(FLAGS) $^ -o $@ $(LDFLAGS) -lcuda

# Needs CUDA 13.2 or later. Its newest functions are bound on first use, so that it runs on an older driver.
$(OUT)/features: results/main.cu $(wildcard features/*) results/cases.h
	$(NVCC) $(FLAGS) $(filter %.cu,$^) -o $@ $(LDFLAGS) -lcuda -Xlinker -z,lazy

$(OUT)/kernels.cubin: results/kernels.cu
	mkdir -p $(@D)
	$(NVCC) -arch=$(ARCH) -cubin $< -o $@

$(OUT)/objects/%.o: % $(wildcard */*.h)
	mkdir -p $(@D)
	$(NVCC) $(FLAGS) -c $< -o $@
