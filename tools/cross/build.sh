#!/usr/bin/env bash
# Usage: build.sh PLATFORM [--tests] [--bench]
# Cross-builds the self-contained library and the program, and leaves them in
# build/cross/PLATFORM/out with their NOTICES. The flags add wick_tests and wick_bench to bin/.
set -euo pipefail
cd "$(dirname "$0")/../.."

platform=${1:-}
prefix=$(tools/cross/toolchain.sh "$platform")
targets=(wick_self_contained wick_cli)
for flag in "${@:2}"; do
  case $flag in
    --tests | --bench) targets+=("wick_${flag#--}") ;;
    *)
      echo "build.sh: there is no flag $flag. Give --tests or --bench" >&2
      exit 2
      ;;
  esac
done

tools/packages.sh cross
sources=$(tools/cross/sources.sh)
# ccache knows a compiler by its wrapper's text, which has zig's version and the target. Relative
# paths let checkouts share its results, and the depend mode saves a run of the preprocessor.
export CCACHE_COMPILERCHECK=content CCACHE_COMPILERTYPE=clang CCACHE_BASEDIR=$PWD CCACHE_DEPEND=1
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
tools/cross/dependencies.sh "$prefix" "$sources"

build=build/cross/$platform
cmake -S . -B "$build" -G Ninja --toolchain "$prefix/toolchain.cmake" -DCMAKE_BUILD_TYPE=Release \
  -DWICK_SELF_CONTAINED=ON -DWICK_WERROR=ON -DWICK_UNITY_FILES=32 -DWICK_BUILD_BENCH=ON \
  -DWICK_BUILD_TESTS=ON "-DWICK_GOOGLETEST=$sources/googletest" >/dev/null
cmake --build "$build" --target "${targets[@]}"

program=wick
[[ $platform != windows_* ]] || program=wick.exe
cp "$build/bin/$program" "$build/out"
tools/cross/notices.sh "$platform" "$prefix" "$sources" >"$build/out/NOTICES"
