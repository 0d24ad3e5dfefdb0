#!/usr/bin/env bash
# Runs a command with TensorFlow, Keras and tf2onnx, which export the models that are compared.
set -euo pipefail

# This TensorFlow cannot be imported with NumPy 2.6.
packages=(tensorflow-cpu==2.20.0 tf2onnx==1.17.0 numpy==2.3.4)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/wick/tensorflow

if [[ $(cat "$prefix/wick-packages" 2>/dev/null) != "${packages[*]}" ]]; then
  echo "Installing into $prefix: ${packages[*]}" >&2
  "$(dirname "$0")/with_pytorch.sh" python -m venv --clear "$prefix"
  "$prefix/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
    "${packages[@]}" >&2
  echo "${packages[*]}" >"$prefix/wick-packages"
fi
PATH=$prefix/bin:$PATH exec "$@"
