#!/usr/bin/env bash
# Gathers into gpu-bundle/ all that gpu_check.sh needs beyond a compiler, nvcc, CMake and PyTorch.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh build test data

bundle=gpu-bundle
compiler=${CXX:-c++}
rm -rf $bundle
mkdir -p $bundle/{include,lib,data}

# For a header in a folder, the whole folder is taken.
for header in hwy/highway.h eigen3/Eigen/Eigenvalues fmt/core.h nlohmann/json.hpp CLI/App.hpp \
  gtest/gtest.h gmock/gmock.h rapidcheck.h rapidcheck/Gen.h zlib.h zconf.h jpeglib.h jconfig.h jmorecfg.h jerror.h png.h \
  pngconf.h pnglibconf.h webp/decode.h FLAC/stream_decoder.h pcre2.h utf8proc.h protozero/pbf_reader.hpp; do
  path=$("$compiler" -std=c++20 -x c++ -DPCRE2_CODE_UNIT_WIDTH=8 -M -include $header /dev/null | tr ' ' '\n' | grep "/$header$")
  cp -rL "${path%%"$header"*}${header%%/*}" $bundle/include
done
for library in libgtest.a libgtest_main.a libgmock.a libgmock_main.a librapidcheck.a libz.so \
  libjpeg.a libpng.a libwebp.a libFLAC.a libogg.a libpcre2-8.a libutf8proc.a; do
  cp -L "$("$compiler" -print-file-name=$library)" $bundle/lib
done
cp -L /usr/share/datasets/fashion-mnist/*-ubyte.gz $bundle/data

megabytes=$(du -s --block-size=MB $bundle | tr -dc 0-9)
echo "$bundle/ has $megabytes MB. Take it along with the sources, and run make gpu-check."
((megabytes < 50))
