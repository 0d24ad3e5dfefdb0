// Fills in cuBLASLt's descriptors of a GEMM: the operation, the layouts, and the preferences for
// its heuristics.
#include "cuda/matmul_descriptors.hpp"

#include "base/dtypes.hpp"
#include "base/fail.hpp"

namespace wick::gpu::cuda {
namespace {

cudaDataType_t type_of(DType dtype) {
  switch (dtype) {
    case DType::Float16: return CUDA_R_16F;
    case DType::BFloat16: return CUDA_R_16BF;
    case DType::Float32: return CUDA_R_32F;
    case DType::Float64: return CUDA_R_64F;
    case DType::Complex64: return CUDA_C_32F;
    case DType::Complex128: return CUDA_C_64F;
    default: fail(ErrorKind::DType, "cuBLASLt has no products of {}", dtype);
  }
}

cublasComputeType_t arithmetic_of(const Matmul::Problem& problem) {
  if (real_dtype(problem.dtype) == DType::Float64) return CUBLAS_COMPUTE_64F;
  return problem.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

cublasLtEpilogue_t epilogue_of(const Matmul::Problem& problem) {
  const bool bias = problem.has_bias;
  switch (problem.activation) {
    case Matmul::Activation::Relu:
      return bias ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_RELU;
    case Matmul::Activation::GeluTanh:
      return bias ? CUBLASLT_EPILOGUE_GELU_BIAS : CUBLASLT_EPILOGUE_GELU;
    default: return bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
  }
}

// Each attribute has a type of its own, which the callers name.
template <class T>
void set(cublasLtMatmulDescOpaque_t& to, cublasLtMatmulDescAttributes_t name, T value) {
  check(cublasLtMatmulDescSetAttribute(&to, name, static_cast<const void*>(&value), sizeof value),
        "describing a product");
}

template <class T>
void set(cublasLtMatrixLayoutOpaque_t& to, cublasLtMatrixLayoutAttribute_t name, T value) {
  check(cublasLtMatrixLayoutSetAttribute(&to, name, &value, sizeof value), "describing a matrix");
}

template <class T>
void set(cublasLtMatmulPreferenceOpaque_t& to, cublasLtMatmulPreferenceAttributes_t name, T value) {
  check(cublasLtMatmulPreferenceSetAttribute(&to, name, &value, sizeof value),
        "describing a search");
}

void describe(cublasLtMatrixLayoutOpaque_t& to, const MatrixLayout& x, DType dtype,
              int64_t batches) {
  check(cublasLtMatrixLayoutInit(&to, type_of(dtype), x.rows, x.columns, x.ld),
        "describing a matrix");
  set(to, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<std::int32_t>(batches));
  set<int64_t>(to, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, x.batch_stride);
}

}  // namespace

void check(cublasStatus_t status, const char* what) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  fail(status == CUBLAS_STATUS_ALLOC_FAILED ? ErrorKind::Memory : ErrorKind::Device,
       "{} failed in cuBLASLt: {}", what, cublasLtGetStatusString(status));
}

MatmulDescriptors::MatmulDescriptors(const Matmul::Problem& problem, int64_t most_workspace_bytes) {
  check(cublasLtMatmulDescInit(&operation, arithmetic_of(problem),
                               type_of(accumulator_dtype(problem.dtype))),
        "describing a product");
  const auto form = [](const MatrixLayout& x) { return x.transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  set<std::int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA, form(problem.a));
  set<std::int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSB, form(problem.b));
  set<std::uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue_of(problem));
  describe(a, problem.a, problem.dtype, problem.batches);
  describe(b, problem.b, problem.dtype, problem.batches);
  describe(d, problem.d, problem.result_dtype(), problem.batches);

  check(cublasLtMatmulPreferenceInit(&preference), "describing a search");
  set<std::uint64_t>(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, most_workspace_bytes);
  // Split-K must reduce in the compute type. Reducing in the output would round half floats midway.
  set<std::uint32_t>(preference, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                     CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
  const auto [of_a, of_b, of_d] = problem.alignments;
  set<std::uint32_t>(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, of_a);
  set<std::uint32_t>(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, of_b);
  set<std::uint32_t>(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, of_d);
  set<std::uint32_t>(preference, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, of_d);
}

void MatmulDescriptors::set_bias(const void* bias) {
  if (bias != nullptr) set(operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
}

const void* scale_factor(DType dtype, bool one) {
  // Each constant has an imaginary part, so that it also serves complex dtypes.
  alignas(16) static constexpr std::array<std::array<float, 2>, 2> kFloats{{{0, 0}, {1, 0}}};
  alignas(16) static constexpr std::array<std::array<double, 2>, 2> kDoubles{{{0, 0}, {1, 0}}};
  if (real_dtype(dtype) == DType::Float64) return &kDoubles[one ? 1 : 0];
  return &kFloats[one ? 1 : 0];
}

}  // namespace wick::gpu::cuda
