#!/usr/bin/env bash
# Usage: conda_prefix.sh NAME PACKAGE...
# Prints the folder of an environment that has the packages, and makes it from conda-forge if need be.
set -euo pipefail

prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wick/$1
shift

if [[ $(cat "$prefix/wick-packages" 2>/dev/null) != "$*" ]]; then
  if ! solver=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "These come from conda-forge, which needs micromamba, mamba or conda: $*" >&2
    exit 1
  fi
  echo "Installing into $prefix: $*" >&2
  action=create
  [[ ! -d $prefix/conda-meta ]] || action=install
  "$solver" $action --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  echo "$*" >"$prefix/wick-packages"
fi
echo "$prefix"
