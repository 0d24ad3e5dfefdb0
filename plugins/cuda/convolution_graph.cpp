// Builds cuDNN's operation graph for a convolution, asks its heuristics for engines, and filters
// them by their numerical notes.
#include "cuda/convolution_graph.hpp"

#include <algorithm>

#include "base/dtypes.hpp"
#include "base/fail.hpp"

// cuDNN 9.8 made the handle optional in a graph and a plan, and earlier versions need it.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace wick::gpu::cuda {
namespace {

/// The unique ids of x, w and y in the graph.
constexpr std::array<int64_t, 3> kIds{1, 2, 3};

/// The names of one pass's attributes in cuDNN.
struct Names {
  cudnnBackendDescriptorType_t operation;
  cudnnBackendAttributeName_t alpha;
  cudnnBackendAttributeName_t beta;
  cudnnBackendAttributeName_t geometry;
  /// The attributes for x, w and y.
  std::array<cudnnBackendAttributeName_t, 3> tensors;
};

#define WICK_NAME(pass, name) CUDNN_ATTR_OPERATION_CONVOLUTION_##pass##_##name
#define WICK_NAMES(operation, pass, x, w, y)                                              \
  Names {                                                                                 \
    CUDNN_BACKEND_OPERATION_CONVOLUTION_##operation##_DESCRIPTOR, WICK_NAME(pass, ALPHA), \
        WICK_NAME(pass, BETA), WICK_NAME(pass, CONV_DESC), {                              \
      WICK_NAME(pass, x), WICK_NAME(pass, w), WICK_NAME(pass, y)                          \
    }                                                                                     \
  }
constexpr std::array kNamesByPass{WICK_NAMES(FORWARD, FORWARD, X, W, Y),
                                  WICK_NAMES(BACKWARD_DATA, BWD_DATA, DX, W, DY),
                                  WICK_NAMES(BACKWARD_FILTER, BWD_FILTER, X, DW, DY)};
#undef WICK_NAMES
#undef WICK_NAME

cudnnDataType_t type_of(DType dtype) {
  if (dtype == DType::Float16) return CUDNN_DATA_HALF;
  if (dtype == DType::BFloat16) return CUDNN_DATA_BFLOAT16;
  return dtype == DType::Float32 ? CUDNN_DATA_FLOAT : CUDNN_DATA_DOUBLE;
}

Descriptor describe_tensor(const TensorLayout& layout, DType dtype, int64_t id) {
  const cudnnDataType_t type = type_of(dtype);
  return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
      .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &type)
      .set(CUDNN_ATTR_TENSOR_DIMENSIONS, layout.sizes)
      .set(CUDNN_ATTR_TENSOR_STRIDES, layout.strides)
      .set(CUDNN_ATTR_TENSOR_UNIQUE_ID, id)
      .set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, layout.alignment)
      .finalize();
}

Descriptor describe_geometry(const Convolution::Problem& problem) {
  const cudnnDataType_t arithmetic = type_of(accumulator_dtype(problem.dtype));
  const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  return Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
      .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, 1, &arithmetic)
      .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, 1, &mode)
      .set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, std::ssize(problem.stride))
      .set(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, problem.padding)
      .set(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, problem.padding)
      .set(CUDNN_ATTR_CONVOLUTION_DILATIONS, problem.dilation)
      .set(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, problem.stride)
      .finalize();
}

void aim(Descriptor& descriptor, const Target& target, cudnnBackendAttributeName_t handle) {
  if (target.handle == nullptr) return;
  descriptor.set(handle, CUDNN_TYPE_HANDLE, 1, static_cast<const void*>(&target.handle));
}

void aim_at_properties([[maybe_unused]] Descriptor& descriptor,
                       [[maybe_unused]] const Target& target, [[maybe_unused]] bool is_plan) {
#if CUDNN_VERSION >= 90800
  if (target.properties == nullptr) return;
  descriptor.set(is_plan ? CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP : CUDNN_ATTR_ENGINEHEUR_DEVICEPROP,
                 *target.properties);
#endif
}

/// cuDNN returns such an attribute by filling in descriptors that the caller has created.
std::vector<Descriptor> read_descriptors(const Descriptor& from, cudnnBackendAttributeName_t name,
                                         cudnnBackendDescriptorType_t type, int64_t most) {
  std::vector<Descriptor> found;
  std::vector<cudnnBackendDescriptor_t> handles;
  for (int64_t i = 0; i < most; ++i) handles.push_back(found.emplace_back(type).get());
  if (most == 0) return found;
  const int64_t count =
      from.read(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, most, static_cast<void*>(handles.data()));
  found.erase(found.begin() + std::min(count, most), found.end());
  return found;
}

std::vector<Descriptor> configurations(const Target& target, const Descriptor& graph,
                                       cudnnBackendHeurMode_t mode) {
  Descriptor search(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  search.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph)
      .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, 1, &mode);
  aim_at_properties(search, target, false);
  const cudnnStatus_t status = cudnnBackendFinalize(search.get());
  if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED) return {};
  check(status, "searching for an algorithm");
  return read_descriptors(
      search, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
      search.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, 0, nullptr));
}

// The graph API has no switch for TF32, for determinism or for the precision of partial sums, so
// engines are filtered by their numerical notes.
bool is_allowed(const Descriptor& configuration, const Convolution::Problem& problem,
                bool deterministic) {
  const Descriptor engine = read_descriptors(configuration, CUDNN_ATTR_ENGINECFG_ENGINE,
                                             CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1)
                                .at(0);
  std::array<cudnnBackendNumericalNote_t, 64> notes{};
  const int64_t count = engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                    CUDNN_NUMERICAL_NOTE_TYPE_COUNT, notes.data());
  const bool exact = problem.dtype == DType::Float32 && !problem.tf32;
  return std::none_of(notes.begin(), notes.begin() + count, [&](cudnnBackendNumericalNote_t note) {
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           note == CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && exact) ||
           (note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC && deterministic);
  });
}

}  // namespace

void check(cudnnStatus_t status, const char* what) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  std::array<char, 512> detail{};
  cudnnGetLastErrorString(detail.data(), detail.size());
  const bool memory = status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED;
  fail(memory ? ErrorKind::Memory : ErrorKind::Device, "{} failed in cuDNN: {} ({})", what,
       cudnnGetErrorString(status), detail.data());
}

Descriptor::Descriptor(cudnnBackendDescriptorType_t type) {
  cudnnBackendDescriptor_t made = nullptr;
  check(cudnnBackendCreateDescriptor(type, &made), "making a descriptor");
  handle_ = {made, cudnnBackendDestroyDescriptor};
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                            int64_t count, const void* values) {
  check(cudnnBackendSetAttribute(get(), name, type, count, values), "setting an attribute");
  return *this;
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, std::span<const int64_t> values) {
  return set(name, CUDNN_TYPE_INT64, std::ssize(values), values.data());
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, int64_t value) {
  return set(name, CUDNN_TYPE_INT64, 1, &value);
}

Descriptor& Descriptor::set(cudnnBackendAttributeName_t name, const Descriptor& part) {
  cudnnBackendDescriptor_t handle = parts_.emplace_back(part).get();
  return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, static_cast<const void*>(&handle));
}

Descriptor& Descriptor::finalize() {
  check(cudnnBackendFinalize(get()), "describing a convolution");
  return *this;
}

int64_t Descriptor::read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                         int64_t most, void* values) const {
  int64_t count = 0;
  check(cudnnBackendGetAttribute(get(), name, type, most, &count, values), "reading an attribute");
  return count;
}

Descriptor describe_operation(const Convolution::Problem& problem) {
  const Names& names = kNamesByPass[static_cast<int>(problem.pass)];
  Descriptor operation(names.operation);
  operation.set(names.geometry, describe_geometry(problem));
  const std::array layouts{problem.x, problem.w, problem.y};
  for (std::size_t i = 0; i < layouts.size(); ++i) {
    operation.set(names.tensors[i], describe_tensor(layouts[i], problem.dtype, kIds[i]));
  }
  for (const auto& [name, wide] : {std::pair(names.alpha, 1.0), {names.beta, 0.0}}) {
    const auto narrow = static_cast<float>(wide);
    if (problem.dtype == DType::Float64) {
      operation.set(name, CUDNN_TYPE_DOUBLE, 1, &wide);
    } else {
      operation.set(name, CUDNN_TYPE_FLOAT, 1, &narrow);
    }
  }
  return operation.finalize();
}

bool offer_plans(const Target& target, const Convolution::Problem& problem, bool deterministic,
                 const std::function<bool(const ConvolutionPlan&)>& take) {
  Descriptor graph(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
  graph.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, describe_operation(problem));
  aim(graph, target, CUDNN_ATTR_OPERATIONGRAPH_HANDLE);
  graph.finalize();
  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (const Descriptor& configuration : configurations(target, graph, mode)) {
      if (!is_allowed(configuration, problem, deterministic)) continue;
      Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
      plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configuration);
      aim(plan, target, CUDNN_ATTR_EXECUTION_PLAN_HANDLE);
      aim_at_properties(plan, target, true);
      // The heuristics also list engines that turn out not to support this problem.
      if (cudnnBackendFinalize(plan.get()) != CUDNN_STATUS_SUCCESS) continue;
      int64_t bytes = 0;
      plan.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &bytes);
      if (take({graph, configuration, plan, bytes})) return true;
    }
  }
  return false;
}

Descriptor describe_addresses(const Convolution& call, void* workspace) {
  const std::array addresses{call.x, call.w, call.y};
  return Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
      .set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, kIds)
      .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(addresses),
           static_cast<const void*>(addresses.data()))
      .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, 1,
           static_cast<const void*>(&workspace))
      .finalize();
}

}  // namespace wick::gpu::cuda
