#!/usr/bin/env bash
# Makes a .deb and a relocatable .tar.gz of the build, in its folder.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh package
build=$(realpath "${WICK_BUILD:-build}")
version=$("$build/bin/wick" --version)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
umask 022

# The libraries hold code from the first six, and the archive has copies of the others.
compiled_in=(libhwy-dev libeigen3-dev libfmt-dev nlohmann-json3-dev libcli11-dev libprotozero-dev)
carried='^lib(jpeg|png|webp|sharpyuv|FLAC|ogg|pcre2|utf8proc)'

add_notice() { cp "/usr/share/doc/$2/copyright" "$1/share/doc/wick/notices/$2"; }

install_into() {
  cmake --install "$build" --prefix "$1" --strip >/dev/null
  # It holds NVIDIA's runtime, which comes under NVIDIA's own terms.
  find "$1" -name libwick_cuda.so -delete
  mkdir -p "$1/share/doc/wick/notices"
  cp -r README.md CHANGELOG.md docs examples "$1/share/doc/wick"
  for package in "${compiled_in[@]}"; do add_notice "$1" "$package"; done
  # Debian's notices refer to these.
  cp /usr/share/common-licenses/{Apache-2.0,CC0-1.0} "$1/share/doc/wick/notices"
}

make_archive() {
  local name prefix folder
  name=wick-$version-linux-$(uname -m)
  prefix=$work/$name
  install_into "$prefix"
  folder=$(dirname "$(find "$prefix" -name libwick.so)")/wick
  mkdir "$folder"
  ldd "$folder/../libwick_models.so" | while read -r library _ path _; do
    [[ $library =~ $carried ]] || continue
    cp "$path" "$folder/$library"
    add_notice "$prefix" "$(dpkg-query --search "*/$(basename "$(realpath "$path")")" | cut -d: -f1)"
  done
  echo "This software is based in part on the work of the Independent JPEG Group." \
    >"$prefix/share/doc/wick/notices/IJG"
  tar --create --gzip --owner=0 --group=0 --file "$build/$name.tar.gz" --directory "$work" "$name"
  echo "$build/$name.tar.gz"
}

make_deb() {
  local root=$work/deb architecture depends
  architecture=$(dpkg --print-architecture)
  install_into "$root/usr"
  mkdir "$root/DEBIAN" "$work/debian"
  touch "$work/debian/control"
  depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 --ignore-missing-info \
    "$root/usr/bin/wick" "$(find "$root" -name libwick_models.so)")
  cat >"$root/DEBIAN/control" <<END
Package: wick
Version: $version
Architecture: $architecture
Maintainer: The Wick project
Section: science
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: dataset-fashion-mnist, libcurl4
Suggests: openmpi-bin
Description: small, fast tensor and autograd engine
 Its libraries for C++, C and Go, their headers, and the wick program.
END
  echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
  dpkg-deb --root-owner-group -Zgzip --build "$root" "$build/wick_${version}_$architecture.deb" >/dev/null
  echo "$build/wick_${version}_$architecture.deb"
}

make_archive
make_deb
