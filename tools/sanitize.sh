#!/usr/bin/env bash
# Runs the C++ tests under the sanitizers that are named: address, which includes undefined
# behaviour, and thread. The default is both.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh build test sanitize
(($# > 0)) || set -- address thread

for preset in "$@"; do
  cmake --preset "$preset" >/dev/null
  cmake --build "build/$preset" --target wick_tests --parallel "$(nproc)"
  # Those left out take gigabytes, or fork with threads, which the thread sanitizer cannot follow.
  filter='-*TwoToThe31*'
  [[ $preset == address ]] || filter+=':*Fork*'
  export TSAN_OPTIONS=halt_on_error=1 UBSAN_OPTIONS=print_stacktrace=1
  printf '%s\n' cpu sim | xargs --max-procs 2 -I DEVICE \
    "build/$preset/bin/wick_tests" --device=DEVICE --gtest_brief=1 "--gtest_filter=$filter"
done
