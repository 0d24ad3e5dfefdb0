#!/usr/bin/env bash
# Usage: toolchain.sh PLATFORM
# Installs zig, and prints a folder that has the platform's compilers in bin/, its toolchain.cmake,
# and the header-only libraries in include/. dependencies.sh adds the other libraries to it.
set -euo pipefail
cd "$(dirname "$0")/../.."

zig_version=0.16.0
# Without evex512, zig refuses 512-bit vectors even in a function that asks for AVX-512.
x86=-mcpu=x86_64+evex512
case ${1:-} in
  linux_amd64) system=Linux processor=x86_64 target="x86_64-linux-gnu.2.28 $x86" ;;
  linux_amd64_musl) system=Linux processor=x86_64 target="x86_64-linux-musl -dynamic $x86" ;;
  linux_arm64) system=Linux processor=aarch64 target="aarch64-linux-gnu.2.28" ;;
  windows_amd64) system=Windows processor=AMD64 target="x86_64-windows-gnu $x86" ;;
  # zlib and libpng take TARGET_OS_MAC to mean the Mac OS of the 1990s.
  darwin_arm64) system=Darwin processor=arm64 target="aarch64-macos.13.0 -fno-define-target-os-macros" ;;
  *)
    echo "There is no platform \"${1:-}\". Choose one of:" \
      "linux_amd64 linux_amd64_musl linux_arm64 darwin_arm64 windows_amd64" >&2
    exit 2
    ;;
esac

cache=${XDG_CACHE_HOME:-$HOME/.cache}/wick
zig=$cache/zig-$zig_version
prefix=$cache/cross/$1
mkdir -p "$prefix/bin" "$prefix/include"
exec 9>"$cache/cross/toolchain.lock"
flock 9

tools/packages.sh build zig
if [[ ! -d $zig ]]; then
  echo "Installing zig $zig_version into $zig" >&2
  rm -rf "$zig.new"
  python3 -m pip install --quiet --only-binary :all: --target "$zig.new" "ziglang==$zig_version" >&2
  cp "$zig.new/ziglang/lib/compiler_rt.zig" "$zig.new/compiler_rt.original"
  mv "$zig.new" "$zig"
fi
ln -sfn "$zig/ziglang" "$prefix/zig"

# Writes a file only if it would change, so that a build does not start afresh.
update() {
  cat >"$1.new"
  chmod "$2" "$1.new"
  if cmp -s "$1.new" "$1"; then rm "$1.new"; else mv "$1.new" "$1"; fi
}

sed -f tools/cross/compiler_rt.sed "$zig/compiler_rt.original" |
  update "$zig/ziglang/lib/compiler_rt.zig" 644

wrapper() {
  update "$prefix/bin/$1" 755 <<END
#!/bin/sh
export ZIG_GLOBAL_CACHE_DIR="$cache/zig-cache" ZIG_LOCAL_CACHE_DIR="$cache/zig-cache"
exec "$zig/ziglang/zig" $* "\$@"
END
}
# zig spends minutes on its runtime libraries for each set of flags that it links with. With the
# flags here, CMake's probes share one set with the build.
flags="-target $target -O2 -s -fno-sanitize=undefined"
wrapper cc "$flags"
wrapper c++ "$flags"
wrapper ar
wrapper ranlib

update "$prefix/toolchain.cmake" 644 <<END
set(CMAKE_SYSTEM_NAME $system)
set(CMAKE_SYSTEM_PROCESSOR $processor)
set(CMAKE_C_COMPILER "$prefix/bin/cc")
set(CMAKE_CXX_COMPILER "$prefix/bin/c++")
set(CMAKE_AR "$prefix/bin/ar")
set(CMAKE_RANLIB "$prefix/bin/ranlib")
set(CMAKE_FIND_ROOT_PATH "$prefix")
set(CMAKE_PREFIX_PATH "$prefix")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
END

# /usr/include as a whole would bring this machine's C library with it.
for library in hwy eigen3 fmt nlohmann CLI protozero; do
  ln -sfn "/usr/include/$library" "$prefix/include/$library"
done
echo "$prefix"
