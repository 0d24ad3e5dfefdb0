// The plug-in's descriptors, tried on the real cuBLASLt and cuDNN. Neither needs a GPU for that.
#include <gmock/gmock.h>
#include <wick/error.hpp>

#include "cuda/convolution_graph.hpp"
#include "cuda/matmul_descriptors.hpp"

namespace wick::gpu::cuda {
namespace {

using Pass = kernel::Conv::Pass;

template <class T, class Getter, class Object, class Name>
T read(Getter get, Object& object, Name name) {
  T value{};
  std::size_t written = 0;
  check(get(&object, name, static_cast<void*>(&value), sizeof value, &written), "reading");
  EXPECT_EQ(written, sizeof value);
  return value;
}

// cuBLASLt refuses an attribute of the wrong size, so each one that reads back has the right type.
TEST(CublasLt, TakesEveryAttributeOfAProduct) {
  const Matmul::Problem problem{
      DType::BFloat16,      false, 6,    {5, 3, 8, 24, true},      {5, 7, 5, 0, false},
      {3, 7, 3, 21, false}, true,  true, Matmul::Activation::Relu, {16, 256, 2}};
  MatmulDescriptors original(problem, 1 << 20);
  original.set_bias(&problem);
  MatmulDescriptors made = original;

  const auto operation = [&](cublasLtMatmulDescAttributes_t name) {
    return read<std::int32_t>(cublasLtMatmulDescGetAttribute, made.operation, name);
  };
  EXPECT_EQ(operation(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE), CUBLAS_COMPUTE_32F);
  EXPECT_EQ(operation(CUBLASLT_MATMUL_DESC_SCALE_TYPE), CUDA_R_32F);
  EXPECT_EQ(operation(CUBLASLT_MATMUL_DESC_TRANSA), CUBLAS_OP_T);
  EXPECT_EQ(operation(CUBLASLT_MATMUL_DESC_TRANSB), CUBLAS_OP_N);
  EXPECT_EQ(operation(CUBLASLT_MATMUL_DESC_EPILOGUE), CUBLASLT_EPILOGUE_RELU_BIAS);
  EXPECT_EQ(read<const void*>(cublasLtMatmulDescGetAttribute, made.operation,
                              CUBLASLT_MATMUL_DESC_BIAS_POINTER),
            &problem);

  const auto of_a = [&](cublasLtMatrixLayoutAttribute_t name) {
    return read<int64_t>(cublasLtMatrixLayoutGetAttribute, made.a, name);
  };
  EXPECT_EQ(of_a(CUBLASLT_MATRIX_LAYOUT_ROWS), 5);
  EXPECT_EQ(of_a(CUBLASLT_MATRIX_LAYOUT_COLS), 3);
  EXPECT_EQ(of_a(CUBLASLT_MATRIX_LAYOUT_LD), 8);
  EXPECT_EQ(of_a(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET), 24);
  const auto of_d = [&](cublasLtMatrixLayoutAttribute_t name) {
    return read<std::int32_t>(cublasLtMatrixLayoutGetAttribute, made.d, name);
  };
  EXPECT_EQ(of_d(CUBLASLT_MATRIX_LAYOUT_ORDER), CUBLASLT_ORDER_COL);
  EXPECT_EQ(of_d(CUBLASLT_MATRIX_LAYOUT_TYPE), CUDA_R_16BF);
  EXPECT_EQ(of_d(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT), 6);
  EXPECT_EQ(read<std::uint32_t>(cublasLtMatmulPreferenceGetAttribute, made.preference,
                                CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES),
            2);
}

TEST(CublasLt, HasTheArithmeticThatItsTableGivesEachDType) {
  struct Row {
    DType dtype;
    bool tf32;
    cublasComputeType_t arithmetic;
    cudaDataType_t scale;
  };
  for (const Row& row : {Row{DType::Float16, false, CUBLAS_COMPUTE_32F, CUDA_R_32F},
                         {DType::Float32, false, CUBLAS_COMPUTE_32F, CUDA_R_32F},
                         {DType::Float32, true, CUBLAS_COMPUTE_32F_FAST_TF32, CUDA_R_32F},
                         {DType::Float64, false, CUBLAS_COMPUTE_64F, CUDA_R_64F},
                         {DType::Complex64, false, CUBLAS_COMPUTE_32F, CUDA_C_32F},
                         {DType::Complex128, false, CUBLAS_COMPUTE_64F, CUDA_C_64F}}) {
    const MatrixLayout one{1, 1, 1, 0, false};
    MatmulDescriptors made({row.dtype, row.tf32, 1, one, one, one, false, false, {}, {16, 16, 16}},
                           0);
    const auto get = [&](cublasLtMatmulDescAttributes_t name) {
      return read<std::int32_t>(cublasLtMatmulDescGetAttribute, made.operation, name);
    };
    EXPECT_EQ(get(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE), row.arithmetic);
    EXPECT_EQ(get(CUBLASLT_MATMUL_DESC_SCALE_TYPE), row.scale);
  }
}

Convolution::Problem problem_of(Pass pass, DType dtype, const Shape& x, const Shape& w,
                                std::array<int64_t, 2> stride, std::array<int64_t, 2> padding,
                                std::array<int64_t, 2> dilation) {
  Shape y{x[0], w[0]};
  for (const int axis : {0, 1}) {
    const int64_t span = (w[2 + axis] - 1) * dilation[axis] + 1;
    y.push_back((x[2 + axis] + 2 * padding[axis] - span) / stride[axis] + 1);
  }
  const auto layout = [](const Shape& sizes) { return channels_last_layout(sizes, nullptr); };
  return {pass, dtype, false, layout(x), layout(w), layout(y), padding, stride, dilation};
}

std::vector<Convolution::Problem> problems() {
  std::vector<Convolution::Problem> all;
  for (const Pass pass : {Pass::Forward, Pass::InputGrad, Pass::WeightGrad}) {
    for (const DType dtype : {DType::Float32, DType::Float64, DType::Float16, DType::BFloat16}) {
      // One channel, an ordinary layer, depthwise, odd in every way, and a single element.
      all.push_back(
          problem_of(pass, dtype, {128, 1, 28, 28}, {32, 1, 3, 3}, {1, 1}, {1, 1}, {1, 1}));
      all.push_back(
          problem_of(pass, dtype, {128, 32, 14, 14}, {64, 32, 3, 3}, {1, 1}, {1, 1}, {1, 1}));
      all.push_back(problem_of(pass, dtype, {2, 24, 9, 9}, {24, 1, 3, 3}, {2, 2}, {1, 1}, {1, 1}));
      all.push_back(problem_of(pass, dtype, {3, 9, 7, 11}, {15, 3, 2, 3}, {3, 1}, {2, 0}, {1, 2}));
      all.push_back(problem_of(pass, dtype, {1, 1, 1, 1}, {1, 1, 1, 1}, {1, 1}, {0, 0}, {1, 1}));
    }
  }
  return all;
}

TEST(Cudnn, TakesEachPassAndChecksItsSizes) {
  for (Convolution::Problem problem : problems()) {
    EXPECT_NO_THROW(describe_operation(problem));
    problem.y = channels_last_layout(
        Shape{problem.y.sizes[0], problem.y.sizes[1], problem.y.sizes[2] + 1, problem.y.sizes[3]},
        nullptr);
    EXPECT_THROW(describe_operation(problem), Error);
  }
  std::array<float, 3> memory{};
  EXPECT_NO_THROW(describe_addresses({{}, memory.data(), &memory[1], &memory[2]}, nullptr));
}

#if CUDNN_VERSION >= 90800
TEST(Cudnn, PlansEachPassForAnH100) {
  const std::string json = R"({"deviceVer": 900, "multiProcessorCount": 132, "warpSize": 32,
    "maxSharedMemoryPerBlock": 49152, "maxSharedMemoryPerBlockOptin": 232448,
    "reservedSharedMemoryPerBlock": 1024, "maxRegistersPerSM": 65536, "maxCtasPerSM": 32,
    "maxThreadsPerBlock": 1024, "maxBlockSize": [1024, 1024, 64], "maxThreadsPerSM": 2048,
    "regsPerBlock": 65536, "totalGlobalMem": 85029158912, "smClockRateKHz": 1980000,
    "l2CacheSize": 52428800, "maxGridSize": [2147483647, 65535, 65535], "memClockRateKHz": 2619000,
    "supportCoopLaunch": 1, "pciDeviceId": 0, "isTccDriver": 0, "cudaDeviceId": 0, "driverVer": 13000,
    "deviceName": "NVIDIA H100 80GB HBM3"})";
  Descriptor card(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
  card.set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(json) + 1,
           json.c_str())
      .finalize();
  for (const Convolution::Problem& problem : problems()) {
    EXPECT_TRUE(offer_plans({nullptr, &card}, problem, true,
                            [](const ConvolutionPlan& plan) { return plan.workspace_bytes >= 0; }))
        << "pass " << static_cast<int>(problem.pass) << ", " << problem.dtype << ", "
        << Shape(problem.x.sizes);
  }
}
#endif

}  // namespace
}  // namespace wick::gpu::cuda
