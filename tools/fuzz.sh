#!/usr/bin/env bash
# Usage: fuzz.sh SECONDS [TARGET...]
# Runs libFuzzer on each target, one for each core. Corpora, logs and findings go to build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=$1
shift
(($# > 0)) || read -ra all <<<"$(cd tests/fuzz/inputs && echo *)"
targets=("$@" "${all[@]}")

tools/packages.sh build test sanitize
cmake --preset address >/dev/null
cmake --build build/address --target wick_fuzz --parallel "$(nproc)"

seed_call() {
  grep -ohP '^WICK_(OP|VIEW|IN_PLACE)\(\K\w+' include/wick/ops/* |
    while read -r op; do printf '%s\0\0\0\0\0\0\0\0\0' "$op" >"$1/$op"; done
}

# ONNX's own tests have each operator.
seed_onnx() {
  tools/with_onnxruntime.sh python -W ignore - "$1" <<'PYTHON'
import sys
from pathlib import Path
from onnx.backend.test.case.node import collect_testcases
for test in collect_testcases():
    if test.model.ByteSize() < 4096:
        Path(sys.argv[1], test.name).write_bytes(test.model.SerializeToString())
PYTHON
}

run() {
  local folder=build/fuzz/$1 outcome=passed
  WICK_FUZZ_TARGET=$1 UBSAN_OPTIONS=print_stacktrace=1 build/address/bin/wick_fuzz \
    -max_total_time="$seconds" -rss_limit_mb=2048 -malloc_limit_mb=1024 -timeout=20 -max_len=4096 \
    -len_control=20 -print_final_stats=1 -artifact_prefix="$folder/" "$folder/corpus" \
    "tests/fuzz/inputs/$1" >"$folder/log" 2>&1 || outcome="FAILED: see $folder/log"
  echo "$1: $(grep -oP 'executed_units: *\K\d+' "$folder/log") inputs, $outcome"
  [[ $outcome == passed ]]
}

for target in "${targets[@]}"; do
  if [[ ! -d tests/fuzz/inputs/$target ]]; then
    echo "fuzz.sh: there is no target $target: see the folders of tests/fuzz/inputs" >&2
    exit 2
  fi
  corpus=build/fuzz/$target/corpus
  [[ ! -d $corpus ]] || continue
  mkdir -p "$corpus"
  [[ $target != call ]] || seed_call "$corpus"
  [[ $target != onnx ]] || seed_onnx "$corpus"
done

export -f run
export seconds
printf '%s\n' "${targets[@]}" | xargs --max-procs "$(nproc)" -I TARGET bash -c 'run TARGET'
