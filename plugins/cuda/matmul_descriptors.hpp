// The cuBLASLt descriptors of one GEMM. Building them needs no GPU.
#pragma once

#include <cublasLt.h>

#include "gpu/matmul.hpp"

namespace wick::gpu::cuda {

void check(cublasStatus_t status, const char* what);

/// cuBLASLt lets these live in the caller's memory, so they need no freeing and can be copied.
struct MatmulDescriptors {
  MatmulDescriptors(const Matmul::Problem& problem, int64_t most_workspace_bytes);

  void set_bias(const void* bias);

  cublasLtMatmulDescOpaque_t operation{};
  cublasLtMatrixLayoutOpaque_t a{};
  cublasLtMatrixLayoutOpaque_t b{};
  cublasLtMatrixLayoutOpaque_t d{};
  cublasLtMatmulPreferenceOpaque_t preference{};
};

/// The address of a 1 or a 0 for alpha or beta, in the scale type of a GEMM of `dtype`.
const void* scale_factor(DType dtype, bool one);

}  // namespace wick::gpu::cuda
