#!/usr/bin/env bash
# Cross-builds the libraries and the program for 64-bit Arm, and runs the kernels' tests under qemu.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh build test arm

# Arm's libraries are unpacked beside the build, so that the system stays as it is.
root=$PWD/build/arm-libraries
if [[ ! -f $root/done ]]; then
  mkdir -p "$root/lists/partial"
  apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State::Lists=$root/lists"
    -o Dir::State::Status=/dev/null -o Dir::Cache=/dev/null -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update
  (cd "$root" && "${apt[@]}" download zlib1g{,-dev} libjpeg62-turbo{,-dev} libpng16-16 libpng-dev \
    libwebp{7,-dev} libflac{12,-dev} libogg{0,-dev} \
    libpcre2-{8-0,dev} libutf8proc{2,-dev} libgtest-dev libgmock-dev librapidcheck-dev \
    libhwy-dev libeigen3-dev libfmt-dev nlohmann-json3-dev libcli11-dev libprotozero-dev)
  for package in "$root"/*.deb; do dpkg-deb --extract "$package" "$root"; done
  find "$root" -lname '/*' -printf '%l\0%p\0' |
    while read -rd '' target && read -rd '' link; do ln -sf "$root$target" "$link"; done
  touch "$root/done"
fi

cmake --preset arm "-DCMAKE_PREFIX_PATH=$root/usr" -DWICK_BUILD_TESTS=ON -DWICK_PLUGINS=OFF \
  "-DCMAKE_CXX_FLAGS=-idirafter $root/usr/include/aarch64-linux-gnu" \
  "-DWICK_TEST_FILES=^kernel/" >/dev/null
cmake --build build/arm --target all wick_tests --parallel "$(nproc)"

libraries=$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu
qemu=(qemu-aarch64 -L /usr/aarch64-linux-gnu -E "LD_LIBRARY_PATH=$libraries")
"${qemu[@]}" build/arm/bin/wick info | grep neon
"${qemu[@]}" build/arm/bin/wick_tests --gtest_brief=1
