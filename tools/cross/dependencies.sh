#!/usr/bin/env bash
# Usage: dependencies.sh PREFIX SOURCES
# Builds the C libraries into the folder from toolchain.sh, unless they are up to date.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
prefix=$1
sources=$2

exec 9>"$prefix/lock"
flock 9
recipe=$(cat "$here/dependencies.sh" "$here/dependencies/CMakeLists.txt" "$prefix/bin/cc" \
  "$sources"/*.version | sha256sum)
[[ $(cat "$prefix/recipe" 2>/dev/null) != "$recipe" ]] || exit 0

echo "Building the dependencies into $prefix" >&2
work=$prefix/work
rm -rf "$work" "$prefix/recipe"
configure=(cmake -G Ninja --toolchain "$prefix/toolchain.cmake" --log-level=WARNING -Wno-dev
  "-DCMAKE_INSTALL_PREFIX=$prefix" -DCMAKE_C_COMPILER_LAUNCHER=ccache
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS_RELEASE=-DNDEBUG -DCMAKE_POSITION_INDEPENDENT_CODE=ON
  "-DCMAKE_C_FLAGS=-w -fvisibility=hidden -ffunction-sections -fdata-sections")

"${configure[@]}" -S "$here/dependencies" -B "$work/plain" "-DSOURCES=$sources"
cmake --build "$work/plain" --target install

"${configure[@]}" -S "$sources/libjpeg-turbo" -B "$work/jpeg" \
  -DENABLE_SHARED=OFF -DWITH_TURBOJPEG=OFF -DREQUIRE_SIMD=ON -DNEON_INTRINSICS=ON
cmake --build "$work/jpeg" --target jpeg-static
cp "$work/jpeg/libjpeg.a" "$prefix/lib"
cp "$work/jpeg/jconfig.h" "$sources"/libjpeg-turbo/{jerror,jmorecfg,jpeglib}.h "$prefix/include"

rm -rf "$work"
echo "$recipe" >"$prefix/recipe"
