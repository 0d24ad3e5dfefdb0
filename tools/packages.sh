#!/usr/bin/env bash
# Installs the system packages that are missing from some of the groups below. Where there is no
# apt, it names them instead.
set -euo pipefail

has_program() { command -v "$1" >/dev/null; }
has_compiler() { has_program "${CXX:-c++}"; }
has_header() { "${CXX:-c++}" -std=c++20 -x c++ -M -include "$1" /dev/null >/dev/null 2>&1; }

missing=()
need() { "${@:2}" || missing+=("$1"); }

# Asking the compiler takes a second in all, so where dpkg vouches for a package, that will do.
library() {
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] || need "$1" has_header "$2"
}

for group in "$@"; do
  case $group in
    build)
      need g++ has_compiler
      need cmake has_program cmake
      need ninja-build has_program ninja
      library libhwy-dev hwy/highway.h
      library libeigen3-dev eigen3/Eigen/Eigenvalues
      library libfmt-dev fmt/core.h
      library nlohmann-json3-dev nlohmann/json.hpp
      library zlib1g-dev zlib.h
      library libcli11-dev CLI/App.hpp
      library libjpeg-dev jconfig.h
      library libpng-dev png.h
      library libwebp-dev webp/decode.h
      library libflac-dev FLAC/stream_decoder.h
      library libpcre2-dev pcre2posix.h
      library libutf8proc-dev utf8proc.h
      library libprotozero-dev protozero/pbf_reader.hpp
      ;;
    test)
      library libgtest-dev gtest/gtest.h
      library libgmock-dev gmock/gmock.h
      library librapidcheck-dev rapidcheck.h
      need pkg-config has_program pkg-config
      need python3 has_program python3
      # It brings libcurl, which the program loads to download.
      need curl has_program curl
      ;;
    mpi)
      need libopenmpi-dev has_program mpicxx
      need openmpi-bin has_program mpirun
      need iproute2 has_program ip
      ;;
    go) missing+=(golang-go) ;;
    data) need dataset-fashion-mnist test -d /usr/share/datasets/fashion-mnist ;;
    speech) need espeak-ng has_program espeak-ng ;;
    lint)
      need ccache has_program ccache
      need git has_program git
      need clang-format-22 has_program clang-format-22
      need clang-tidy-22 has_program clang-tidy-22
      need shellcheck has_program shellcheck
      need python3-clang-22 /usr/bin/python3 -c 'import importlib.util as u; exit(not u.find_spec("clang"))'
      need libclang-22-dev test -e /usr/lib/llvm-22/lib/libclang-22.so
      ;;
    sanitize)
      need clang-22 has_program clang++-22
      need llvm-22 has_program llvm-symbolizer-22
      need libclang-rt-22-dev test -d /usr/lib/llvm-22/lib/clang/22/lib/linux
      ;;
    arm)
      need g++-aarch64-linux-gnu has_program aarch64-linux-gnu-g++
      need qemu-user has_program qemu-aarch64
      ;;
    zig)
      need python3-pip python3 -c 'import importlib.util as u; exit(not u.find_spec("pip"))'
      ;;
    cross)
      need ccache has_program ccache
      need dpkg-dev has_program dpkg-source
      need nasm has_program nasm
      ;;
    cross-musl) need musl test -e /lib/ld-musl-x86_64.so.1 ;;
    cross-arm)
      need qemu-user has_program qemu-aarch64
      need libc6-arm64-cross test -e /usr/aarch64-linux-gnu/lib/libc.so.6
      ;;
    cross-windows)
      need wine has_program wine
      need wine64 test -e /usr/lib/wine/wine64
      ;;
    package) need dpkg-dev has_program dpkg-shlibdeps ;;
    release)
      need git has_program git
      need musl test -e /lib/ld-musl-x86_64.so.1
      need qemu-user has_program qemu-aarch64
      need libc6-arm64-cross test -e /usr/aarch64-linux-gnu/lib/libc.so.6
      need wine has_program wine
      need wine64 test -e /usr/lib/wine/wine64
      need g++ has_compiler
      ;;
    minimal) need debootstrap has_program debootstrap ;;
    *)
      echo "packages.sh: there is no group $group" >&2
      exit 2
      ;;
  esac
done
((${#missing[@]} > 0)) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
if ! has_program apt-get || { ((EUID != 0)) && ! has_program sudo; }; then
  echo "These are missing, by their Debian names. Install them and try again: ${missing[*]}" >&2
  exit 1
fi
echo "Installing missing packages: ${missing[*]}" >&2
# One unreachable source should not stop the install, which says so itself if it matters.
"${as_root[@]}" apt-get update -qq >&2 || true
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
