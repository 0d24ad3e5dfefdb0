#!/usr/bin/env bash
# Builds, tests, trains and times Wick on a GPU. It installs nothing, and takes what the machine
# lacks from gpu-bundle/. Each stage runs even if one before it has failed, and has a time limit, so
# that one visit to a card tells all that it can. `gpu_check.sh sim` rehearses it without one.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

device=${1:-cuda}
build=build/gpu
jobs=$(nproc)
data=/usr/share/datasets/fashion-mnist
options=(-DCMAKE_BUILD_TYPE=Release -DWICK_BUILD_TESTS=ON -DWICK_BUILD_BENCH=ON)
# The bundle's libraries are static, so the shared models library cannot be made from them.
targets=(wick_cli wick_tests wick_bench "wick_$device")
if [[ -d gpu-bundle ]]; then
  data=gpu-bundle/data
  options+=(-DCMAKE_PREFIX_PATH="$PWD/gpu-bundle")
fi
if [[ $device == cuda ]]; then
  options+=(-DWICK_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES="${CUDAARCHS:-native}")
else
  options+=(-DWICK_CUDA=OFF)
fi
! command -v ninja >/dev/null || options+=(-G Ninja)

summary=()
stage() {
  local start=$SECONDS outcome=passed
  echo "==== $1"
  "${@:2}" || outcome=FAILED
  summary+=("$(printf '%-6s  %3d s  %s' $outcome $((SECONDS - start)) "$1")")
  [[ $outcome == passed ]]
}

finish() {
  printf '%s\n' "==== summary" "${summary[@]}"
  [[ ${summary[*]} != *FAILED* ]]
}

compile() {
  mkdir -p $build
  { cmake -S . -B $build "${options[@]}" &&
    cmake --build $build --parallel "$jobs" --target "${targets[@]}"; } >$build/log 2>&1 ||
    { tail -n 40 $build/log && false; }
}

# CTest would report a device that is not there as skipped.
find_device() { $build/bin/wick_tests --device="$device" data --gtest_brief=1; }

# On a GPU, each new shape of a convolution costs a search, so fewer cases are drawn.
run_tests() {
  RC_PARAMS="seed=1 max_success=50" ctest --test-dir $build --tests-regex "^$device\." \
    --parallel "$jobs" --timeout 200 --output-on-failure --no-tests=error
}

# train MODEL EPOCHS LEAST_ACCURACY
train() {
  local result
  result=$(timeout 60 $build/bin/wick train --device "$device" --model "$1" --epochs "$2" \
    --data "$data" --out "$build/$1" --json) || return
  echo "$result"
  python3 -c "import json, sys; sys.exit(json.loads(sys.argv[1])['test_accuracy'] < $3)" "$result"
}

if ! stage build compile || ! stage device find_device; then
  finish
  exit
fi
stage tests run_tests
stage "train the MLP" train mlp 1 0.83
# The simulation would take an hour.
[[ $device != cuda ]] || stage "train the CNN" train cnn 3 0.91
stage benchmark timeout 150 python3 bench/gpu.py $build --device "$device" --rows "${ROWS:-}"
finish
