#!/usr/bin/env bash
# Prints a folder for PYTHONPATH that holds one package from PyPI, without its dependencies.
set -euo pipefail

folder=${XDG_CACHE_HOME:-$HOME/.cache}/wick/${1/==/-}
[[ -d $folder ]] || "$(dirname "$0")/with_pytorch.sh" python -m pip install --quiet \
  --root-user-action=ignore --no-deps --target "$folder" "$1" >&2
echo "$folder"
