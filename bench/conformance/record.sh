#!/bin/bash
# record.sh OUT [PART...]: ask a real driver, on a machine with a GPU and nvcc, and put its answers under OUT.
# PARTs: random (recordings of the generator), results and features (of the cases in those folders; features needs
# CUDA 13.2) and probes. All of them by default.
# Settings: DRIVER (a folder with another user-mode driver), SEEDS (1 to 3), CALLS (350000 for each seed), and
# SECONDS_EACH (45, which each seed's run should fit in).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
out=$(realpath -m "$1") && shift
ulimit -c 0
# Fewer channels make contexts quicker to create.
export CUDA_DEVICE_MAX_CONNECTIONS=2 LD_LIBRARY_PATH=${DRIVER:+$DRIVER:}${LD_LIBRARY_PATH:-}

make -s -j "$(nproc)" -C "$here" OUT="$out/bin"
mkdir -p "$out"/{random,results,features}
cd "$out/bin"

# record NAME [OPTION...] -- COMMAND...: some programs crash on purpose, so their status is not ours.
record() {
  node "$here/../../bin/cutrace.js" record --anonymize -o "$out/$1.cutrace" "${@:2}" >"$out/$1.log" 2>&1 || true
}

random() {
  for seed in ${SEEDS:-1 2 3}; do
    record "random/$seed" -- ./generate --seed "$seed" --calls "${CALLS:-350000}" --seconds "${SECONDS_EACH:-45}" \
      --replacements 3 &
  done
  wait
  grep -E '^(total|crashed|hung|faulted)' "$out"/random/*.log
}

# cases PROGRAM [OPTION...]
cases() {
  for name in $("./$1"); do record "$1/$name" "${@:2}" -- "./$1" "$name"; done
  awk -F '\t' 'NF > 1' "$out/$1"/*.log >"$out/$1.tsv"
}

results() { cases results --all-calls; }

features() {
  make -s -C "$here" OUT="$out/bin" "$out/bin/features"
  cases features
}

probes() { for name in $(./probe); do ./probe "$name"; done >"$out/probes.tsv"; }

for part in ${@:-random results features probes}; do $part; done
