#!/usr/bin/env bash
# Prints a folder that has the source package of each dependency, with Debian's patches applied.
# Delete the folder to take newer versions.
set -euo pipefail

packages=(zlib libpng1.6 libjpeg-turbo pcre2 utf8proc libwebp flac googletest)
sources=${XDG_CACHE_HOME:-$HOME/.cache}/wick/cross/sources
mkdir -p "$sources"
exec 9>"$sources.lock"
flock 9

# A mirror may list a version that it does not have. Then the next one is taken, and noted.
unpack() {
  local versions version
  versions=$(apt-cache "${options[@]}" showsrc --only-source "$1" | sed -n 's/^Version: //p' | sort -urV)
  for version in $versions; do
    if apt-get "${options[@]}" source --download-only --only-source "$1=$version" >&2; then
      # apt has checked the files against the signed index.
      dpkg-source --no-copy --no-check -q -x "$1_${version#*:}.dsc" "../$1" >&2
      echo "$version" >"../$1.version"
      return
    fi
    echo "$1 $version" >>../outdated
  done
  echo "The system's apt archives do not have the source package $1" >&2
  return 1
}

if [[ $(cat "$sources/packages" 2>/dev/null) != "${packages[*]}" ]]; then
  echo "Fetching source packages into $sources" >&2
  rm -rf "$sources"
  mkdir -p "$sources"/apt/{parts,lists/partial}
  cd "$sources/apt"
  # The system's own archives are asked for sources, through lists that leave its settings alone.
  for list in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
    [[ -f $list ]] || continue
    sed -E 's/^deb /deb-src /; s/^Types:.*/Types: deb-src/' "$list" >"parts/${list##*/}"
  done
  options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$PWD/parts"
    -o "Dir::State::Lists=$PWD/lists" -o Dir::Cache=/dev/null -o "APT::Sandbox::User=$(id -un)")
  # An archive that has no sources does not matter, unless a package is then missing.
  apt-get "${options[@]}" update >&2 || true
  touch ../outdated
  for package in "${packages[@]}"; do unpack "$package"; done
  cd ..
  rm -rf apt
  echo "${packages[*]}" >packages
fi
if [[ -s $sources/outdated ]]; then
  echo "Warning: older versions stand in for these, which could not be fetched and may have" \
    "security fixes: $(paste -sd, "$sources/outdated"). Delete $sources to try again." >&2
fi
echo "$sources"
