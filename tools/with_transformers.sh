#!/usr/bin/env bash
# Runs a command in the environment that has the peers of the models library. Wick never needs it.
set -euo pipefail

prefix=$("$(dirname "$0")/conda_prefix.sh" transformers python=3.13 pytorch-cpu=2.14 numpy safetensors \
  pillow torchvision timm tokenizers transformers)
PATH=$prefix/bin:$PATH exec "$@"
