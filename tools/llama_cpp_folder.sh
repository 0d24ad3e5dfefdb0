#!/usr/bin/env bash
# Prints a folder for PYTHONPATH that holds llama-cpp-python, for tools/with_pytorch.sh's Python. It is
# built for this CPU, which takes about 10 core-minutes, because the packaged builds are much slower.
set -euo pipefail

folder=${XDG_CACHE_HOME:-$HOME/.cache}/wick/llama-cpp-python
[[ -d $folder ]] || CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" \
  "$(dirname "$0")/with_pytorch.sh" python -m pip install --quiet --root-user-action=ignore \
  --no-cache-dir --no-binary llama-cpp-python --target "$folder" llama-cpp-python==0.3.38 >&2
echo "$folder"
