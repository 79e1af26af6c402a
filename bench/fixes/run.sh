#!/bin/bash
# run.sh: on a machine with a GPU, nvcc, PyTorch and CuPy, try each fix that a stall's hint gives.
# Prints the fix, and for how many milliseconds the host was held behind a 100 ms kernel without it and with it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
bin=$(mktemp -d)
trap 'rm -rf "$bin"' EXIT
nvcc -std=c++17 -arch="${ARCH:-sm_90}" -g "$here"/*.cu -o "$bin/fixes" -lcublas
"$bin/fixes"
printf 'CUDA_MODULE_LOADING=EAGER\t%s\t%s\n' "$("$bin/fixes" first)" "$(CUDA_MODULE_LOADING=EAGER "$bin/fixes" first)"
python3 "$here/fixes.py"
