// The plug-in's descriptors, tried on the real cuBLASLt and cuDNN. Neither needs a GPU for that.
#include <gmock/gmock.h>
#include <wick/error.hpp>

#include <algorithm>

#include "base/text.hpp"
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
      // ResNet's first layer, for which cuDNN's first choice in float16 sums in low precision.
      all.push_back(
          problem_of(pass, dtype, {64, 3, 224, 224}, {64, 3, 7, 7}, {2, 2}, {3, 3}, {1, 1}));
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
/// The properties in which the cards differ.
struct DescribedCard {
  const char* name;
  int version;
  int processors;
  int shared_bytes;
  int threads_per_processor;
  int cache_bytes;
  int64_t memory_bytes;
};

constexpr DescribedCard kT4{"Tesla T4", 750, 40, 65536, 1024, 4194304, 15835660288};
constexpr DescribedCard kA100{
    "NVIDIA A100-SXM4-40GB", 800, 108, 166912, 2048, 41943040, 42298834944};
constexpr DescribedCard kH100{
    "NVIDIA H100 80GB HBM3", 900, 132, 232448, 2048, 52428800, 85029158912};

Descriptor describe_card(const DescribedCard& card) {
  const std::string json = text(
      R"({{"deviceVer": {}, "multiProcessorCount": {}, "warpSize": 32,
    "maxSharedMemoryPerBlock": 49152, "maxSharedMemoryPerBlockOptin": {},
    "reservedSharedMemoryPerBlock": {}, "maxRegistersPerSM": 65536, "maxCtasPerSM": {},
    "maxThreadsPerBlock": 1024, "maxBlockSize": [1024, 1024, 64], "maxThreadsPerSM": {},
    "regsPerBlock": 65536, "totalGlobalMem": {}, "smClockRateKHz": 1500000,
    "l2CacheSize": {}, "maxGridSize": [2147483647, 65535, 65535], "memClockRateKHz": 2619000,
    "supportCoopLaunch": 1, "pciDeviceId": 0, "isTccDriver": 0, "cudaDeviceId": 0,
    "driverVer": 13000, "deviceName": "{}"}})",
      card.version, card.processors, card.shared_bytes, card.version < 800 ? 0 : 1024,
      card.threads_per_processor / 64, card.threads_per_processor, card.memory_bytes,
      card.cache_bytes, card.name);
  return Descriptor(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR)
      .set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, CUDNN_TYPE_CHAR, std::ssize(json) + 1,
           json.c_str())
      .finalize();
}

std::string label(const DescribedCard& card, const Convolution::Problem& problem) {
  return text("{}, pass {}, {}, {}", card.name, static_cast<int>(problem.pass), problem.dtype,
              Shape(problem.x.sizes));
}

TEST(Cudnn, PlansEachPassForAT4AnA100AndAnH100) {
  for (const DescribedCard& card : {kT4, kA100, kH100}) {
    const Descriptor properties = describe_card(card);
    const auto has_plan = [&](const Convolution::Problem& problem) {
      return offer_plans({nullptr, &properties}, problem, true,
                         [](const ConvolutionPlan& plan) { return plan.workspace_bytes >= 0; });
    };
    const bool is_ampere_or_later = card.version >= 800;
    for (Convolution::Problem problem : problems()) {
      // The plug-in refuses these itself, before it asks cuDNN.
      if (!is_ampere_or_later && problem.dtype == DType::BFloat16) continue;
      EXPECT_TRUE(has_plan(problem)) << label(card, problem);
      problem.tf32 = is_ampere_or_later && problem.dtype == DType::Float32;
      EXPECT_TRUE(!problem.tf32 || has_plan(problem)) << label(card, problem) << " with TF32";
    }
  }
}

bool sums_in_low_precision(const ConvolutionPlan& plan) {
  const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
  cudnnBackendDescriptor_t handle = engine.get();
  plan.configuration.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1,
                          static_cast<void*>(&handle));
  std::vector<cudnnBackendNumericalNote_t> notes(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  notes.resize(engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                           std::ssize(notes), notes.data()));
  return std::ranges::count(notes, CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION) > 0;
}

TEST(Cudnn, OffersNoPlanThatSumsFloat16InLowPrecision) {
  for (const DescribedCard& card : {kT4, kA100, kH100}) {
    const Descriptor properties = describe_card(card);
    for (const Convolution::Problem& problem : problems()) {
      if (problem.dtype != DType::Float16) continue;
      int offered = 0;
      offer_plans({nullptr, &properties}, problem, false, [&](const ConvolutionPlan& plan) {
        EXPECT_FALSE(sums_in_low_precision(plan)) << label(card, problem);
        return ++offered == 3;
      });
      EXPECT_GT(offered, 0) << label(card, problem);
    }
  }
}
#endif

}  // namespace
}  // namespace wick::gpu::cuda
