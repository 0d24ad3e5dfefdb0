// A file stores weights and plain constants alike, so only their uses and names tell them apart.
#include <wick/ops.hpp>

#include <algorithm>

#include "base/dtypes.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx/quantized/passes.hpp"

namespace wick::onnx {
namespace {

/// If a tensor has several uses, the one that comes last in this enum decides its role.
enum class Use : std::uint8_t { None, Setting, Operand, Layer, Statistic };

Use use_of(const Node& node, std::size_t input) {
  const auto is_one_of = [&](std::initializer_list<std::string_view> types) {
    return std::ranges::count(types, node.type) > 0;
  };
  if (node.type == "BatchNormalization" && input >= 3) return Use::Statistic;
  if (input >= 1 && is_one_of({"RotaryEmbedding", "com.microsoft.RotaryEmbedding", "STFT"}))
    return Use::Statistic;
  if (node.type == "com.microsoft.GroupQueryAttention" && (input == 7 || input == 8))
    return Use::Statistic;
  if (node.type == "Range" || describes_quantization(node, input)) return Use::Setting;
  if (input >= 1 && is_one_of({"Resize", "Clip", "Pad", "Pow", "Dropout", "OneHot", "CastLike",
                               "RoiAlign", "MaxRoiPool", "NonMaxSuppression"}))
    return Use::Setting;
  if (node.type.ends_with("Normalization") ||
      is_one_of({"Conv", "ConvTranspose", "Gemm", "MatMul", "PRelu"})) {
    return Use::Layer;
  }
  return Use::Operand;
}

Role role_of(const Slot& slot, Use use) {
  const Tensor& x = slot.tensor;
  if (slot.offset < 0 || !x.defined() || !is_inexact(x.dtype()) || x.numel() == 0 ||
      use <= Use::Setting)
    return Role::Constant;
  if (use == Use::Statistic) return Role::Buffer;
  if (use == Use::Layer || slot.name.ends_with("weight") || slot.name.ends_with("bias"))
    return Role::Parameter;
  if (x.numel() == 1) return Role::Constant;
  constexpr double kMaskedOut = -1e30;
  const bool is_mask = is_floating_point(x.dtype()) && x.min().item<double>() < kMaskedOut;
  return is_mask ? Role::Buffer : Role::Parameter;
}

}  // namespace

void find_weights(Program& program) {
  program.rounds_activations = quantizes_activations(program);
  if (program.rounds_activations) return;
  std::vector<Use> uses(program.slots.size(), Use::None);
  for_each_graph(program.graph, [&](const Graph& graph) {
    for (const Node& node : graph.nodes) {
      for (std::size_t i = 0; i < node.inputs.size(); ++i) {
        const Id id = node.inputs[i];
        if (id != kAbsent) uses[id] = std::max(uses[id], use_of(node, i));
      }
    }
  });
  std::set<std::string> names;
  int64_t largest = 0;
  for (Id id = 0; id < std::ssize(program.slots); ++id) {
    Slot& slot = program.slots[id];
    if (slot.role != Role::Constant) continue;
    slot.role = role_of(slot, uses[id]);
    if (slot.role == Role::Constant) continue;
    // The graphs of two branches may use one name.
    while (slot.name.empty() || !names.insert(slot.name).second) slot.name += text("_{}", id);
    if (slot.tensor.numel() <= largest) continue;
    largest = slot.tensor.numel();
    program.sample = id;
    program.stored_dtype = slot.tensor.dtype();
  }
}

}  // namespace wick::onnx
