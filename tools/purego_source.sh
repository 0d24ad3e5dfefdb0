#!/usr/bin/env bash
# Prints the folder of purego's source, which the checks need where there is no Go module proxy.
# Debian has it in its unstable suite alone. That suite is read from this system's mirror into a
# temporary folder, so the system's own apt sources stay as they are.
set -euo pipefail

package=golang-github-ebitengine-purego-dev
cache=${XDG_CACHE_HOME:-$HOME/.cache}/wick/purego

download() {
  local mirror options
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$') || {
    echo "purego comes from Debian's package $package, and apt names no Debian mirror" >&2
    exit 1
  }
  mirror=${mirror%%$'\n'*}
  mkdir -p lists/partial archives
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" \
    >sources.list
  options=(-qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/archives" -o Acquire::Languages=none
    -o "APT::Sandbox::User=$(id -un)")
  apt-get "${options[@]}" update
  apt-get "${options[@]}" download "$package"
}

if [[ ! -d $cache ]]; then
  echo "Installing into $cache: $package" >&2
  mkdir -p "$(dirname "$cache")"
  work=$(mktemp -d "$cache.XXXXXX")
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  download >&2
  dpkg-deb --extract ./*.deb files
  mkdir purego
  mv files/usr/share/gocode/src/github.com/ebitengine/purego purego/source
  dpkg-deb --field ./*.deb Version | sed 's/^/v/; s/[-+~].*//' >purego/version
  mv --no-target-directory purego "$cache"
fi
echo "$cache/source"
