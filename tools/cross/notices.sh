#!/usr/bin/env bash
# Usage: notices.sh PLATFORM PREFIX SOURCES
# Prints the licences of everything that is linked into the platform's library and program.
set -euo pipefail
platform=$1
zig=$2/zig
sources=$3

heading() { printf '\n\n======== %s ========\n\n' "$1"; }

from_source() {
  heading "$1 $(cat "$sources/$1.version")"
  (cd "$sources/$1" && cat "${@:2}")
}

# Debian's packaging and the manuals are not compiled, so the paragraphs about them are left out.
from_headers() {
  heading "$1 $(dpkg-query -W -f '${Version}' "$1")"
  awk -v RS= -v ORS='\n\n' '!/^(Files: (debian|doc)\/|License: (GPL|Python))/' "/usr/share/doc/$1/copyright"
}

from_zig() {
  heading "$1"
  cat "$zig/$2"
}

echo "Wick's library and program for $platform contain the software below."
echo "This software is based in part on the work of the Independent JPEG Group."

from_source zlib LICENSE
from_source libpng1.6 LICENSE
from_source libjpeg-turbo LICENSE.md README.ijg
heading "libjpeg-turbo's SIMD code"
sed -n '1,/^$/p' "$sources/libjpeg-turbo/simd/nasm/jsimdext.inc"
from_source libwebp COPYING PATENTS
from_source flac COPYING.Xiph
from_source pcre2 LICENCE
heading "PCRE2's JIT compiler"
sed -n '1,/\*\//p' "$sources/pcre2/src/sljit/sljitLir.c"
from_source utf8proc LICENSE.md

for package in libhwy-dev libeigen3-dev libfmt-dev nlohmann-json3-dev libprotozero-dev libcli11-dev; do
  from_headers $package
done
heading "The Apache License, to which Highway and protozero refer"
cat /usr/share/common-licenses/Apache-2.0
heading "The Mozilla Public License, for Eigen, whose source is at https://eigen.tuxfamily.org"
cat /usr/share/common-licenses/MPL-2.0

from_zig "zig's compiler_rt" LICENSE
from_zig "musl, from which parts of compiler_rt are ported" lib/libc/musl/COPYRIGHT
from_zig libc++ lib/libcxx/LICENSE.TXT
from_zig libc++abi lib/libcxxabi/LICENSE.TXT
[[ $platform == darwin_* ]] || from_zig libunwind lib/libunwind/LICENSE.TXT
[[ $platform != windows_* ]] || from_zig "MinGW-w64's runtime" lib/libc/mingw/COPYING
