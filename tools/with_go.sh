#!/usr/bin/env bash
# Usage: with_go.sh [--pinned] [--no-library] COMMAND...
# Runs a command with Go 1.25 or later, and with pkg-config pointing to a copy of the build that is
# installed under build/stage. With --pinned, it is always the Go that the linter was built for.
# With --no-library, it needs no build.
# Where no Go can be had, it exits with 77, for "skipped", but in CI with 1.
set -euo pipefail
tools=$(cd "$(dirname "$0")" && pwd)
stage=$(dirname "$tools")/build/stage

is_recent() { [[ $1 =~ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 25)); }
has_go() { is_recent "$(go env GOVERSION 2>/dev/null)"; }
from_system() {
  is_recent "$(apt-cache policy golang-go 2>/dev/null | grep Candidate)" && "$tools/packages.sh" go && has_go
}
from_conda() { prefix=$("$tools/conda_prefix.sh" go go-nocgo=1.26 golangci-lint) && PATH=$prefix/bin:$PATH; }

if [[ $1 == --pinned ]]; then
  shift
  from_conda
elif ! { has_go || from_system || from_conda; }; then
  printf '\n%s\n%s\n%s\n\n' "######## SKIPPED: everything that needs Go ########" \
    "There is no Go 1.25 or later. Get it from https://go.dev/dl, or install micromamba." \
    "Not run: $*" >&2
  [[ -z ${CI:-} ]] || exit 1
  exit 77
fi

export GOTOOLCHAIN=local GOFLAGS=-buildvcs=false
[[ $1 != --no-library ]] || exec "${@:2}"

cmake --install "$stage/.." --prefix "$stage" >/dev/null
PKG_CONFIG_PATH=$(dirname "$(find "$stage" -name wick.pc)")
# Go's cache sees neither headers nor what pkg-config says, so a flag stands for both.
stamp=$({ echo "$stage"; cat "$stage"/include/wick/*.h "$stage"/include/wick/*/*.h; } | cksum)
export PKG_CONFIG_PATH CGO_CPPFLAGS="-DWICK_STAGE=${stamp%% *}" CGO_ENABLED=1 CC=${CC:-cc} CXX=${CXX:-c++}
# The simulated GPU is not installed.
export WICK_PLUGIN_DIR=${WICK_PLUGIN_DIR:-$stage/../lib}
exec "$@"
