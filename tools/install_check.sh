#!/usr/bin/env bash
# Usage, as root: install_check.sh [deb] [archive] [fetch] [clone]
# Tries each way to install the last commit on a minimal Debian 12 of its own, so that no package
# that was installed by hand can hide a missing step. The default is all four.
set -euo pipefail
cd "$(dirname "$0")/.."
tools/packages.sh minimal
(($# > 0)) || set -- deb archive fetch clone

base=$PWD/build/minimal
if [[ ! -f $base/done ]]; then
  rm -rf "$base"
  # shellcheck disable=SC2016 # apt expands it.
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sort -u | head -1)
  debootstrap --variant=minbase bookworm "$base" "$mirror" >/dev/null
  # It reaches its packages as this system does.
  cp -rn /etc/apt/apt.conf.d "$base/etc/apt"
  cp /etc/hosts "$base/etc"
  touch "$base/done"
fi

root=$PWD/build/minimal-copy
inside() {
  unshare --mount --propagation private sh -ec "mount -t proc proc '$root/proc'
    mount --rbind /dev '$root/dev'; mount --rbind /sys '$root/sys'; exec \"\$@\"" sh \
    chroot "$root" env -i HOME=/root PATH=/usr/local/bin:/usr/bin:/usr/sbin \
    DEBIAN_FRONTEND=noninteractive bash -ec "cd /root; $1"
}
get() { inside "apt-get update -qq; apt-get install -y -qq --no-install-recommends $* >/dev/null"; }

# The program comes first, while the system has nothing else.
try_installed() {
  get dataset-fashion-mnist
  inside "$1/bin/wick train --model mlp --epochs 1"
  get g++ cmake make pkgconf
  inside "cmake -S $1/share/doc/wick/examples -B examples -DCMAKE_PREFIX_PATH=$1 >/dev/null
    make -s -j $(nproc) -C examples; examples/tour; examples/xor"
  # Debian 12's own Go is too old.
  cp -a "$(tools/with_go.sh --pinned go env GOROOT)/." "$root/root/toolchain"
  cp -rL "$(tools/with_go.sh --pinned which go)" "$root/root/toolchain/go"
  git archive --prefix=root/wick/ HEAD go tests/go | tar --extract --directory "$root"
  inside "export PATH=/root/toolchain:\$PATH GOROOT=/root/toolchain CC=cc CGO_ENABLED=1
    export PKG_CONFIG_PATH=$1/lib/pkgconfig GOPROXY=off
    mkdir user; cd user; cp ../wick/tests/go/tour_test.go .; go mod init user
    module=\$(go list -C ../wick/go -m)
    go mod edit -require \$module@v0.0.0 -replace \$module=/root/wick/go; go test"
}

for way in "$@"; do
  echo "==== $way"
  rm -rf --one-file-system "$root"
  cp -a "$base" "$root"
  git clone --quiet --bare --no-hardlinks . "$root/srv/wick.git"
  case $way in
    deb)
      cp build/wick_*.deb "$root/root"
      get './wick_*.deb'
      try_installed /usr
      ;;
    archive)
      mkdir "$root/opt/anywhere"
      tar --extract --file build/wick-*.tar.gz --strip-components=1 --directory "$root/opt/anywhere"
      try_installed /opt/anywhere
      ;;
    fetch)
      get git make g++ cmake libhwy-dev libeigen3-dev libfmt-dev nlohmann-json3-dev zlib1g-dev \
        libutf8proc-dev
      cp -r examples "$root/root"
      inside "cmake -S examples -B built -DWICK_GIT=file:///srv/wick.git -DWICK_MODELS=OFF
        make -s -j $(nproc) -C built >/dev/null; built/tour; built/xor"
      ;;
    clone)
      get git make
      inside "git clone -q file:///srv/wick.git; cd wick; make train; make test"
      ;;
    *)
      echo "install_check.sh: there is no way called $way" >&2
      exit 2
      ;;
  esac
done
rm -rf --one-file-system "$root"
