#!/usr/bin/env bash
# Runs a command where CMake finds nvcc, cuBLASLt and cuDNN: the machine's own, or else conda-forge's.
set -euo pipefail

if [[ -z ${CUDACXX:-} ]] && ! command -v nvcc >/dev/null; then
  prefix=$("$(dirname "$0")/conda_prefix.sh" cuda cuda-version=13.0 cuda-nvcc-impl cuda-nvcc-tools \
    cuda-cudart-dev cuda-cudart-static cuda-cccl libcublas-dev libcudnn-dev)
  export CUDACXX=$prefix/bin/nvcc
fi
exec "$@"
