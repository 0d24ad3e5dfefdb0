#!/usr/bin/env bash
# Usage: test.sh PLATFORM [GOOGLETEST_FLAG...]
# Runs the tests that `build.sh PLATFORM --tests` has built, under an emulator if need be. It uses
# nothing that a Mac lacks.
set -euo pipefail
cd "$(dirname "$0")/../.."

platform=${1:-}
suffix=
runner=(env)
case "$platform on $(uname -sm)" in
  "linux_amd64 on Linux x86_64" | "linux_arm64 on Linux aarch64" | "darwin_arm64 on Darwin arm64") ;;
  "linux_amd64_musl on Linux x86_64")
    [[ -e /lib/ld-musl-x86_64.so.1 ]] || tools/packages.sh cross-musl
    ;;
  "linux_arm64 on Linux x86_64")
    tools/packages.sh cross-arm
    # QEMU 7.2 fails an assertion of its own when a forked child starts a thread.
    runner=(env GTEST_FILTER=-Pool.WorksInAForkedChild qemu-aarch64 -L /usr/aarch64-linux-gnu)
    ;;
  "windows_amd64 on Linux x86_64")
    tools/packages.sh cross-windows
    suffix=.exe
    # wine needs a UTF-8 locale to store files whose names are not ASCII.
    runner=(env LC_ALL=C.UTF-8 WINEDEBUG=-all "WINEPREFIX=${XDG_CACHE_HOME:-$HOME/.cache}/wick/cross/wine" wine)
    ;;
  *)
    echo "test.sh: the tests for \"$platform\" cannot run on $(uname -sm)" >&2
    exit 2
    ;;
esac

bin=build/cross/$platform/bin
if [[ ! -f $bin/wick_tests$suffix ]]; then
  echo "test.sh: there is no $bin/wick_tests$suffix. Run tools/cross/build.sh $platform --tests" >&2
  exit 2
fi
tests=("${runner[@]}" "$bin/wick_tests$suffix" --gtest_brief=1)
"${tests[@]}" "${@:2}"

# That run took the best vector target. On x86 there are others.
if [[ $platform == *amd64* && $# == 1 ]]; then
  for target in avx2 portable; do WICK_CPU=$target "${tests[@]}" '--gtest_filter=Kernel*'; done
fi
