#!/usr/bin/env bash
# Runs a command in the environment that has ONNX Runtime. It stands apart from PyTorch's, because
# the solver would choose an older PyTorch for it. Here that only exports networks.
set -euo pipefail

prefix=$("$(dirname "$0")/conda_prefix.sh" onnxruntime python=3.13 onnxruntime onnx onnxscript \
  pytorch-cpu torchvision transformers huggingface_hub)
PATH=$prefix/bin:$PATH exec "$@"
