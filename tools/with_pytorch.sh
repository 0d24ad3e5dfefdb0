#!/usr/bin/env bash
# Runs a command in the environment that has PyTorch and the Python linters, and makes that
# environment from conda-forge if it is not there. Wick itself never needs it.
set -euo pipefail

packages=(python=3.13 pytorch-cpu=2.14 numpy safetensors ruff mypy)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wick/pytorch

if [[ $(cat "$prefix/wick-packages" 2>/dev/null) != "${packages[*]}" ]]; then
  if ! solver=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "PyTorch comes from conda-forge. Install micromamba, mamba or conda, and try again." >&2
    exit 1
  fi
  echo "Installing into $prefix: ${packages[*]}" >&2
  action=create
  [[ ! -d $prefix/conda-meta ]] || action=install
  "$solver" $action --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${packages[@]}" >&2
  echo "${packages[*]}" >"$prefix/wick-packages"
fi
PATH=$prefix/bin:$PATH exec "$@"
