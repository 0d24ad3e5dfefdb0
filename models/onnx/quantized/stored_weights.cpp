// What is done to quantized weights once, at load time.
#include <algorithm>

#include "models/onnx/passes/rewriter.hpp"
#include "models/onnx/quantized/grouped_weights.hpp"
#include "models/onnx/quantized/integer_layers.hpp"
#include "models/onnx/quantized/passes.hpp"
#include "ops/wide_blocks.hpp"

namespace wick::onnx {
namespace {

/// Does a node's work on constants before any run.
class AheadOfTime {
 public:
  explicit AheadOfTime(Program& program) : frame(program) {
    // Each result is a few times its source, so this bounds them all by the file's size.
    constexpr int64_t kMostCopies = 4;
    for (Id id = 0; id < std::ssize(program.slots); ++id) {
      if (const Tensor x = bounded_constant(program, id); x.defined())
        budget_ += kMostCopies * x.nbytes();
    }
  }

  /// Returns false if an input from `first` to before `end` is not a constant, or if the work
  /// fails. The node may be in a branch that never runs, so its failure is left for run time.
  bool attempt(const Node& node, std::size_t first, std::size_t end,
               const std::function<void()>& work) {
    int64_t bytes = 0;
    for (std::size_t i = first; i < end; ++i) {
      const Tensor x = bounded_constant(frame.program, node.input(i));
      if (!x.defined() && node.input(i) != kAbsent) return false;
      bytes += x.defined() ? x.nbytes() : 0;
    }
    if (bytes > budget_) return false;
    budget_ -= bytes;
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Memory || error.kind() == ErrorKind::Cancelled) throw;
      return false;
    }
  }

  Frame frame;

 private:
  int64_t budget_ = 0;
};

void fold_conversions(Program& program, std::string_view type) {
  AheadOfTime ahead(program);
  for_each_graph(program.graph, [&](Graph& graph) {
    std::erase_if(graph.nodes, [&](const Node& node) {
      return node.type == type && ahead.attempt(node, 0, 3, [&] {
        ahead.frame.run(node);
        Slot& slot = program.slots[node.outputs[0]];
        slot.tensor = ahead.frame.take(node.outputs[0]).tensor;
        slot.role = Role::Constant;
      });
    });
  });
}

/// The weight that a DequantizeLinear node makes, if it is a matrix with a scale for each output or
/// for each group of its inputs. `transposed` means that it is [in, out].
std::optional<GroupedWeight> dequantizer_weight(const Call& c, bool transposed) {
  if (c.given(0).dim() != 2 || !has_8_bits(c.given(0).dtype()) || c.given(0).numel() == 0)
    return {};
  const auto by_output = [&](const Tensor& x) { return transposed ? x.t() : x; };
  const Tensor levels = by_output(c.given(0));
  const int64_t block_size = c.integer("block_size", 0);
  const bool along_outputs = c.axis(1) == (transposed ? 1 : 0);
  if (c.given(1).numel() > 1 && along_outputs == (block_size != 0)) return {};
  const int64_t group_size = block_size != 0 ? positive(block_size, "block_size") : levels.size(1);
  const Shape groups{levels.size(0), ceil_div(levels.size(1), group_size)};
  const auto by_group = [&](const Tensor& x) {
    const Tensor matrix = x.dim() == 2 ? by_output(x) : x.reshape({-1, 1});
    return matrix.to(DType::Float32).expand(groups);
  };
  // Signed levels are shifted to start at 0.
  const int64_t least = integer_range(c.element_type(0)).first;
  const Tensor zero_points = c.has(2) ? c.given(2) : zeros_like(c.given(1));
  return GroupedWeight{levels.to(DType::UInt8) - least, by_group(c.given(1)),
                       by_group(zero_points) - least, group_size};
}

/// A layer on `weight`, with the input of `product`. Where no block fits, the weight is in floats.
Node layer_on(Program& program, const Node& product, const GroupedWeight& weight, DType dtype) {
  const int64_t columns = weight.levels.size(1);
  if (columns % kWideBlockWeights != 0 || weight.group_size % kWideBlockWeights != 0) {
    return {.type = "FusedLinear",
            .inputs = {product.input(0), add_constant(program, weight.floats().to(dtype))},
            .attributes = {{"transB", int64_t{1}}}};
  }
  const Tensor group_of = floor_divide(positions(columns / kWideBlockWeights, Device::cpu()),
                                       weight.group_size / kWideBlockWeights);
  // Of MatMulNBits' levels of accuracy, only 4 allows activations in int8.
  const WideBlocks packed =
      wide_blocks_of(weight.levels, weight.scales.index_select(1, group_of),
                     weight.zero_points.index_select(1, group_of),
                     {.has_4_bits = max(weight.levels).item<int>() < 16,
                      .rounds_to_int8 = product.find_or<int64_t>("accuracy_level", 0) == 4});
  return {.type = "FusedBlockLinear",
          .inputs = {product.input(0), add_constant(program, packed.blocks)},
          .attributes = {{"format", int64_t{packed.format}}, {"transB", int64_t{1}}}};
}

std::optional<Node> with_packed_weight(Rewriter& graph, AheadOfTime& ahead, const Node& node) {
  std::optional<Node> layer;
  const auto pack = [&](const GroupedWeight& weight, DType dtype, Id bias) {
    const Tensor values = graph.stored(bias);
    if (bias != kAbsent && (!values.defined() || values.shape() != Shape{weight.levels.size(0)}))
      return;
    layer = layer_on(graph.program, node, weight, dtype);
    if (bias != kAbsent) layer->inputs.push_back(bias);
  };
  if (node.type == "com.microsoft.MatMulNBits") {
    ahead.attempt(node, 1, 5, [&] {
      const Call c(node, ahead.frame);
      pack(nbits_weight(c), c.given(2).dtype(), node.input(5));
    });
  } else if (node.type == "com.microsoft.MatMulBnb4") {
    ahead.attempt(node, 1, 3, [&] {
      const Call c(node, ahead.frame);
      layer = {
          .type = "FusedLinear",
          .inputs = {node.input(0),
                     add_constant(graph.program, bitsandbytes_weight(c).to(c.given(2).dtype()))},
          .attributes = {{"transB", c.integer("transB", 1)}}};
    });
  } else if (const Node* dq = graph.producer_of(node.input(kWeight), "DequantizeLinear");
             dq != nullptr && (node.type == "MatMul" || node.type == "Gemm") &&
             node.find_or("alpha", 1.0) == 1 && node.find_or("beta", 1.0) == 1 &&
             node.find_or<int64_t>("transA", 0) == 0 && !dq->attributes.contains("output_dtype")) {
    ahead.attempt(*dq, 0, 3, [&] {
      const Call c(*dq, ahead.frame);
      if (const auto weight = dequantizer_weight(c, node.find_or<int64_t>("transB", 0) == 0))
        pack(*weight, c.given(1).dtype(), node.input(kBias));
    });
  }
  return layer;
}

}  // namespace

bool quantizes_activations(Program& program) {
  bool found = false;
  for_each_graph(program.graph, [&](const Graph& graph) {
    for (const Node& node : graph.nodes) {
      const bool quantizes = node.type == "QuantizeLinear" || node.type == "DynamicQuantizeLinear";
      // A model may also be given its levels, and have no node that rounds.
      const bool multiplies_levels = node.type == "com.microsoft.DynamicQuantizeLSTM" ||
                                     node.type == "com.microsoft.QAttention" ||
                                     as_integer_layer(node).has_value();
      found = found || multiplies_levels ||
              (quantizes && !constant_at(program, node.input(0)).defined());
    }
  });
  return found;
}

bool describes_quantization(const Node& node, std::size_t input) {
  if (node.type == "com.microsoft.MatMulNBits") return input >= 1 && input <= 4;
  if (node.type == "com.microsoft.MatMulBnb4") return input >= 1;
  constexpr std::array<std::string_view, 4> kOthers{"DequantizeLinear", "DynamicQuantizeLinear",
                                                    "QuantizeLinear",
                                                    "com.microsoft.GatherBlockQuantized"};
  return std::ranges::count(kOthers, node.type) > 0;
}

Tensor bounded_constant(const Program& program, Id id) {
  // PyTorch writes a bias's zero points as a ConstantOfShape, which must still count.
  constexpr double kFewElements = 1 << 16;
  Tensor x = constant_at(program, id);
  if (!x.defined()) return {};
  double elements = 1;
  bool is_in_memory = x.numel() > 0;
  for (int64_t dim = 0; dim < x.dim(); ++dim) {
    elements *= static_cast<double>(std::max<int64_t>(x.size(dim), 1));
    is_in_memory = is_in_memory && (x.size(dim) == 1 || x.stride(dim) != 0);
  }
  if (!is_in_memory && elements > kFewElements) return {};
  return x;
}

void quantize_constants(Program& program) { fold_conversions(program, "QuantizeLinear"); }

void dequantize_constants(Program& program) { fold_conversions(program, "DequantizeLinear"); }

void pack_grouped_weights(Program& program) {
  Rewriter graph(program);
  AheadOfTime ahead(program);
  graph.run([&](const Node& node) { return with_packed_weight(graph, ahead, node); });
}

}  // namespace wick::onnx
