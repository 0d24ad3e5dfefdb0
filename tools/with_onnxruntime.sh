#!/usr/bin/env bash
# Runs a command with ONNX and ONNX Runtime, on top of the environment that has transformers.
set -euo pipefail

# These are their makers' wheels, because conda-forge is several releases behind.
packages=(onnx==1.24.0 onnxruntime==1.32.0 onnxscript)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wick/onnx
with_transformers=$(dirname "$0")/with_transformers.sh

if [[ $(cat "$prefix/wick-packages" 2>/dev/null) != "${packages[*]}" ]]; then
  echo "Installing into $prefix: ${packages[*]}" >&2
  "$with_transformers" python -m venv --clear --system-site-packages "$prefix"
  "$prefix/bin/python" -m pip install --quiet --disable-pip-version-check "${packages[@]}" >&2
  echo "${packages[*]}" >"$prefix/wick-packages"
fi
# The wheels would load the system's C++ library, which is too old for a PyTorch imported after them.
# shellcheck disable=SC2016 # The inner shell expands these.
exec "$with_transformers" bash -c \
  'LD_PRELOAD=${PATH%%:*}/../lib/libstdc++.so.6 PATH=$0:$PATH exec "$@"' "$prefix/bin" "$@"
