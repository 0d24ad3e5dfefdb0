#!/usr/bin/env bash
# Runs the C++ tests under the sanitizers that are named: address, which includes undefined
# behaviour, and thread. The default is both. With --build, it only builds them.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh build test sanitize
runs=true
[[ ${1:-} != --build ]] || { runs=false && shift; }
(($# > 0)) || set -- address thread

export TSAN_OPTIONS=halt_on_error=1 UBSAN_OPTIONS=print_stacktrace=1
for preset in "$@"; do
  cmake --preset "$preset" >/dev/null
  cmake --build "build/$preset" --target wick_tests --parallel "$(nproc)"
  $runs || continue
  # Those left out take gigabytes, or fork with threads, which the thread sanitizer cannot follow.
  filter='--gtest_filter=-*TwoToThe31*'
  [[ $preset == address ]] || filter+=':*Fork*'
  # On the simulated GPU, the tables of gradients would take several times as long as the rest.
  printf '%s\n' "--device=cpu $filter" "--device=sim $filter:*.MatchesDifferences*" |
    xargs --max-procs 2 --max-lines=1 "build/$preset/bin/wick_tests" --gtest_brief=1
done
