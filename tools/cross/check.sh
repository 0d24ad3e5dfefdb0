#!/usr/bin/env bash
# Compiles the files that have platform-specific code for each platform, with warnings as errors.
# It links nothing, so it needs neither zig's runtime libraries nor the dependencies.
set -euo pipefail
cd "$(dirname "$0")/../.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

check() {
  local platform=$1 prefix files=() flags=() folders
  prefix=$(tools/cross/toolchain.sh "$platform")
  case $platform in
    windows_*)
      folders=(windows)
      flags=(-DNOMINMAX -DWIN32_LEAN_AND_MEAN -include src/base/os/windows/prelude.hpp)
      ;;
    darwin_*)
      folders=(posix darwin)
      flags=(-include src/base/os/darwin/prelude.hpp)
      ;;
    *) folders=(posix linux) ;;
  esac
  shopt -s nullglob
  for folder in . self_contained "${folders[@]}"; do
    files+=({src/base,cli}/os/"$folder"/*.cpp)
  done
  # As in the build, the files of a part are compiled as one, which parses their headers only once.
  for part in src cli; do
    printf '#include "%s"\n' "${files[@]}" | grep "\"$part/" >"$scratch/$part.cpp"
    "$prefix/bin/c++" -std=c++20 -O0 -Wall -Wextra -Werror "${flags[@]}" -I . -I $part -I include \
      -isystem "$prefix/include" -c "$scratch/$part.cpp" -o "$scratch/$part.o"
  done
}

for platform in linux_amd64 linux_amd64_musl linux_arm64 darwin_arm64 windows_amd64; do
  echo "Compiling the ported files for $platform"
  check $platform
done
