#include "models/onnx/passes/normalize.hpp"

#include <wick/ops.hpp>

#include <algorithm>

#include "base/dtypes.hpp"
#include "models/onnx/classical/classical.hpp"
#include "models/onnx/format/origin.hpp"
#include "models/onnx/operator.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx/strings.hpp"

namespace wick::onnx {
namespace {

bool could_be_weight(const Slot& slot, const Tensor& x) {
  return slot.offset >= 0 && x.defined() && is_inexact(x.dtype());
}

/// Paddle's exporter writes no initializers, and keeps each weight in a Constant node. Elsewhere
/// those nodes hold fixed tables, which must not be trained.
void adopt_constant_nodes(Program& program) {
  const auto is_initializer = [](const Slot& slot) {
    return slot.offset >= 0 && slot.tensor.defined();
  };
  const auto has_stored_weight = [&](const Node& node) {
    const bool is_layer = node.type == "Conv" || node.type == "Gemm" || node.type == "MatMul";
    return is_layer && node.input(1) != kAbsent && program.slots[node.input(1)].offset >= 0;
  };
  if (std::ranges::any_of(program.slots, is_initializer) ||
      std::ranges::none_of(program.graph.nodes, has_stored_weight)) {
    return;
  }
  for_each_graph(program.graph, [&](Graph& graph) {
    std::erase_if(graph.nodes, [&](const Node& node) {
      if (node.type != "Constant" || node.attributes.size() != 1) return false;
      Slot& slot = program.slots[node.outputs.back()];
      const Tensor value = node.find_or("value", Tensor());
      if (!could_be_weight(slot, value)) return false;
      slot.role = Role::Constant;
      slot.tensor = value;
      return true;
    });
  });
}

/// The TorchScript exporter stores equal tensors once, and names the rest through Identity. Fresh
/// biases and norms are equal by chance, and must not be trained as one.
void untie_vectors(Program& program) {
  constexpr int64_t kLongest = 1 << 16;
  // A copy costs the file only a few bytes, so there is a limit on them all.
  int64_t elements_left = 1 << 24;
  std::set<Id> defaults;
  for (const Default& input : program.defaults) defaults.insert(input.id);
  std::erase_if(program.graph.nodes, [&](const Node& node) {
    const Tensor x = constant_at(program, node.input(0));
    if (node.type != "Identity" || node.is_inlined || node.outputs.size() != 1 || !x.defined() ||
        x.dim() != 1 || x.numel() > kLongest || defaults.contains(node.input(0))) {
      return false;
    }
    const Slot& source = program.slots[node.input(0)];
    if (!could_be_weight(source, x) || x.numel() > elements_left) return false;
    elements_left -= x.numel();
    Slot& slot = program.slots[node.outputs[0]];
    slot.role = Role::Constant;
    slot.tensor = x.clone();
    slot.offset = source.offset;
    slot.copy_of = source.copy_of == kAbsent ? node.input(0) : source.copy_of;
    if (!program.origin->tied_values.contains(slot.copy_of))
      program.origin->tied_values.emplace(slot.copy_of, x.clone());
    return true;
  });
}

}  // namespace

void normalize(Program& program) {
  upgrade_operators(program);
  remove_unused(program);
  prepare_classical(program);
  label_strings(program);
  bind_operators(program);
  adopt_constant_nodes(program);
  untie_vectors(program);
}

void release_defaults(Program& program) {
  for (Default& input : program.defaults) {
    Slot& slot = program.slots[input.id];
    if (slot.role != Role::Constant) continue;
    slot.role = Role::Computed;
    input.value = std::exchange(slot.tensor, {});
  }
}

}  // namespace wick::onnx
