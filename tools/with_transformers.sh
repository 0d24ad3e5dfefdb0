#!/usr/bin/env bash
# Runs a command in the environment that has the peers of the models library. Wick never needs it.
set -euo pipefail

# torchvision lags behind PyTorch, so the solver chooses its version here.
prefix=$("$(dirname "$0")/conda_prefix.sh" transformers python=3.13 pytorch-cpu numpy safetensors \
  pillow torchvision timm tokenizers transformers)
PATH=$prefix/bin:$PATH exec "$@"
