#!/usr/bin/env bash
# Runs a command in the environment that has PyTorch and the Python linters. Wick never needs it.
set -euo pipefail

prefix=$("$(dirname "$0")/conda_prefix.sh" pytorch python=3.13 pytorch-cpu=2.14 numpy safetensors ruff mypy)
PATH=$prefix/bin:$PATH exec "$@"
