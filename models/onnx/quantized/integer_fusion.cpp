// Static quantization puts DequantizeLinear (DQ) before a float operator and QuantizeLinear (Q)
// after it, which is the QDQ form. Dynamic quantization casts the sums of MatMulInteger or
// ConvInteger to float, and scales them. Both become one integer layer, and the levels then stay in
// 8 bits.
#include <algorithm>
#include <cmath>

#include "models/onnx/passes/rewriter.hpp"
#include "models/onnx/quantized/integer_layers.hpp"
#include "models/onnx/quantized/passes.hpp"

namespace wick::onnx {
namespace {

/// These only move or pick elements, so they do the same to levels as to the numbers.
constexpr std::array<std::string_view, 12> kMovingOperators{
    "DepthToSpace", "Expand",       "Flatten", "Gather", "MaxPool",   "Reshape",
    "Slice",        "SpaceToDepth", "Squeeze", "Tile",   "Transpose", "Unsqueeze"};

bool has_plain_types(const Node& conversion) {
  const auto is_default_or_float32 = [&](std::string_view attribute) {
    return conversion.find_or<int64_t>(attribute, 0) <= static_cast<int64_t>(ElementType::Float32);
  };
  return conversion.find_or<int64_t>("block_size", 0) == 0 && is_default_or_float32("precision") &&
         (conversion.type == "QuantizeLinear" || is_default_or_float32("output_dtype"));
}

/// The grid of a Q or DQ node, if it is one constant grid of 8 bits.
std::optional<affine::Grid> constant_grid(const Rewriter& graph, const Node* conversion) {
  if (conversion == nullptr || !has_plain_types(*conversion)) return {};
  const Scaling scaling{constant_at(graph.program, conversion->input(1)),
                        constant_at(graph.program, conversion->input(2))};
  if (!scaling.scale.defined() || !scaling.zero_point.defined() ||
      is_narrow(graph.program.slots[conversion->input(2)].element_type)) {
    return {};
  }
  return grid_of(scaling, scaling.zero_point.dtype());
}

/// The DQ node that makes a value from one constant grid, or null.
const Node* dequantizer_of(const Rewriter& graph, Id id) {
  const Node* node = graph.producer_of(id, "DequantizeLinear");
  return constant_grid(graph, node) && node->input(0) != kAbsent ? node : nullptr;
}

/// Gives a fused node the scale and the zero point of a Q or DQ node.
void take_grid(Node& fused, std::size_t scale, const Node& conversion) {
  fused.inputs[scale] = conversion.input(1);
  fused.inputs[scale + 1] = conversion.input(2);
}

/// The DQ node that makes a weight of 8 bits or fewer, with a scale for all of it or for each
/// output channel. The channels run along `axis`, which counts from the end if it is negative.
const Node* weight_dequantizer(const Rewriter& graph, Id id, int64_t axis) {
  if (const Node* node = dequantizer_of(graph, id)) return node;
  const Node* node = graph.producer_of(id, "DequantizeLinear");
  if (node == nullptr || !has_plain_types(*node)) return nullptr;
  const Tensor levels = constant_at(graph.program, node->input(0));
  const Tensor scale = constant_at(graph.program, node->input(1));
  if (!levels.defined() || !scale.defined() || !has_8_bits(levels.dtype()) || levels.dim() < 2 ||
      scale.dtype() != DType::Float32 || scale.dim() > 1) {
    return nullptr;
  }
  const int64_t apart = node->find_or<int64_t>("axis", 1) % levels.dim() - axis;
  return scale.numel() == 1 || apart % levels.dim() == 0 ? node : nullptr;
}

/// Whether a DQ node's zero points are all 0, so that no run needs to read them.
bool is_symmetric(const Rewriter& graph, const Node& dq) {
  const Tensor zero_points = bounded_constant(graph.program, dq.input(2));
  return zero_points.defined() && zero_points.dtype() == DType::Int8 &&
         zero_points.numel() == graph.stored(dq.input(1)).numel() && !any(zero_points).item<bool>();
}

/// The int32 levels of a bias, if they are on the grid of the layer's sums.
Id integer_bias(const Rewriter& graph, const Node& layer, Id bias) {
  const Node* node = graph.producer_of(bias, "DequantizeLinear");
  if (node == nullptr || !has_plain_types(*node)) return kAbsent;
  const auto constant = [&](Id id) { return bounded_constant(graph.program, id); };
  const Tensor levels = constant(node->input(0));
  const Tensor scale = constant(node->input(1));
  const Tensor zero_point = constant(node->input(2));
  const Tensor weight_scale = constant(layer.inputs[kWeightScale]);
  if (!levels.defined() || levels.dtype() != DType::Int32 || levels.dim() != 1 ||
      !scale.defined() || scale.dtype() != DType::Float32 || !weight_scale.defined() ||
      (node->input(2) != kAbsent && (!zero_point.defined() || any(zero_point).item<bool>()))) {
    return kAbsent;
  }
  const Tensor of_sums = constant(layer.inputs[kInputScale]).flatten() * weight_scale.flatten();
  // The quantizer may have multiplied the two scales in float64.
  const bool matches = (scale.numel() == of_sums.numel() || of_sums.numel() == 1) &&
                       allclose(scale.flatten(), of_sums, {.rtol = 1e-6, .atol = 0});
  return matches ? node->input(0) : kAbsent;
}

/// A Conv, MatMul or Gemm whose two factors come from DQ.
std::optional<Node> with_integer_factors(const Rewriter& graph, const Node& node) {
  const bool convolves = node.type == "Conv";
  if (node.find_or("alpha", 1.0) != 1 || node.find_or("beta", 1.0) != 1) return {};
  const bool rows_are_channels = convolves || node.find_or<int64_t>("transB", 0) != 0;
  const Node* input = dequantizer_of(graph, node.input(kInput));
  const Node* weight = weight_dequantizer(graph, node.input(kWeight), rows_are_channels ? 0 : -1);
  if (input == nullptr || weight == nullptr) return {};
  Node layer{.type = convolves ? "FusedIntegerConv" : "FusedIntegerMatMul",
             .inputs = std::vector(kIntegerLayerInputs, kAbsent),
             .attributes = node.attributes};
  layer.inputs[kInput] = input->input(0);
  layer.inputs[kWeight] = weight->input(0);
  take_grid(layer, kInputScale, *input);
  take_grid(layer, kWeightScale, *weight);
  if (is_symmetric(graph, *weight)) layer.inputs[kWeightZeroPoint] = kAbsent;
  const Id bias = integer_bias(graph, layer, node.input(kBias));
  layer.inputs[kBias] = bias != kAbsent ? bias : node.input(kBias);
  return layer;
}

const Node* single_use_integer_layer(const Rewriter& graph, Id id) {
  const Node* layer = graph.single_use_producer(id, "FusedIntegerMatMul");
  return layer != nullptr ? layer : graph.single_use_producer(id, "FusedIntegerConv");
}

/// Mul(Cast(sums), factor), for one order of the Mul's inputs.
std::optional<Node> with_factor(const Rewriter& graph, Id sums, Id factor) {
  const Node* cast = graph.single_use_producer(sums, "Cast");
  if (cast == nullptr || factor == kAbsent ||
      element_type_from(cast->find_or<int64_t>("to", 0)) != ElementType::Float32) {
    return {};
  }
  const Node* layer = single_use_integer_layer(graph, cast->input(0));
  if (layer == nullptr || layer->inputs[kWeightScale] != kAbsent ||
      layer->inputs[kFactor] != kAbsent || layer->attributes.contains("alpha")) {
    return {};
  }
  Node scaled = *layer;
  scaled.inputs[kFactor] = factor;
  return scaled;
}

/// What a Q node rounds, behind any Relu or Clip.
struct Rounded {
  Id value;
  /// The bounds that the grid's own range does not imply, as `lowest` and `highest`.
  decltype(Node::attributes) bounds = {};
};

Rounded behind_clamp(const Rewriter& graph, Id id, affine::Grid grid) {
  const Node* clamp = graph.single_use_producer(id, "Relu");
  if (clamp == nullptr) clamp = graph.single_use_producer(id, "Clip");
  if (clamp == nullptr) return {id};
  const auto bound = [&](std::size_t input, double otherwise) {
    return clamp->input(input) != kAbsent ? graph.number(clamp->input(input)) : otherwise;
  };
  const std::optional<double> lowest = bound(1, clamp->type == "Relu" ? 0 : -kInfinity);
  const std::optional<double> highest = bound(2, kInfinity);
  if (!lowest || !highest || !(*lowest <= *highest)) return {id};
  const auto end_of_grid = [&](bool upper) {
    return grid.scale * static_cast<double>(integer_limit(grid.dtype, upper) - grid.zero_point);
  };
  Rounded rounded{clamp->input(0)};
  if (*lowest > end_of_grid(false)) rounded.bounds["lowest"] = *lowest;
  if (*highest < end_of_grid(true)) rounded.bounds["highest"] = *highest;
  return rounded;
}

/// Q(layer).
std::optional<Node> with_quantized_result(const Rewriter& graph, const Node& q, Rounded rounded) {
  const Node* layer = single_use_integer_layer(graph, rounded.value);
  if (layer == nullptr || !gives_floats(*layer)) return {};
  Node fused = *layer;
  take_grid(fused, kResultScale, q);
  if (!rounded.bounds.empty()) take_grid(fused, kSumScale, q);
  fused.attributes.merge(rounded.bounds);
  return fused;
}

bool same_grids(const Rewriter& graph, const Node& a, const Node& b) {
  const auto first = constant_grid(graph, &a);
  const auto second = constant_grid(graph, &b);
  return first && second && first->dtype == second->dtype && first->scale == second->scale &&
         first->zero_point == second->zero_point;
}

/// The layer whose quantized result only this DQ node reads, on the grid that it was rounded to.
const Node* layer_behind(const Rewriter& graph, const Node& dq) {
  const Node* layer = single_use_integer_layer(graph, dq.input(0));
  if (layer == nullptr || graph.single_use_producer(dq.outputs[0], dq.type) == nullptr ||
      layer->inputs[kSumScale] != kAbsent || layer->inputs[kWeightScale] == kAbsent) {
    return nullptr;
  }
  const Node q{.type = "QuantizeLinear",
               .inputs = {kAbsent, layer->inputs[kResultScale], layer->inputs[kResultZeroPoint]}};
  return same_grids(graph, q, dq) ? layer : nullptr;
}

/// Q(DQ(x)) or Q(DQ(x) + DQ(y)). If a layer makes one of the terms, the sum joins its epilogue.
std::optional<Node> as_requantization(const Rewriter& graph, const Node& q, affine::Grid result,
                                      Rounded rounded) {
  const Node* sum = graph.single_use_producer(rounded.value, "Add");
  const Node* first = dequantizer_of(graph, sum != nullptr ? sum->input(0) : rounded.value);
  const Node* second = sum != nullptr ? dequantizer_of(graph, sum->input(1)) : nullptr;
  if (first == nullptr || (sum != nullptr && second == nullptr)) return {};
  if (second != nullptr && layer_behind(graph, *first) == nullptr &&
      layer_behind(graph, *second) != nullptr) {
    std::swap(first, second);
  }
  // The kernel folds the zero points into one float32, which loses a level at far larger ratios.
  constexpr float kLargestRatio = 1024;
  for (const Node* term : {first, second}) {
    const auto grid = constant_grid(graph, term);
    if (grid && grid->scale > kLargestRatio * result.scale) return {};
  }
  const Node* layer = layer_behind(graph, *first);
  Node fused = layer != nullptr ? *layer
                                : Node{.type = "FusedRequantize",
                                       .inputs = std::vector(kRequantizeInputs, kAbsent)};
  const auto place = [&](std::size_t in_layer, std::size_t alone) {
    return layer != nullptr ? in_layer : alone;
  };
  if (layer == nullptr) {
    fused.inputs[kTerm] = first->input(0);
    take_grid(fused, kTermScale, *first);
  }
  if (second != nullptr) {
    fused.inputs[place(kResidual, kSecondTerm)] = second->input(0);
    take_grid(fused, place(kResidualScale, kSecondTermScale), *second);
  }
  take_grid(fused, place(kSumScale, kTotalScale), q);
  fused.attributes.merge(rounded.bounds);
  return fused;
}

/// Q(op(DQ(x))), where both have one grid.
std::optional<Node> moving_levels(const Rewriter& graph, const Node& q) {
  const Node* op = graph.producer_of(q.input(0));
  if (op == nullptr || std::ranges::count(kMovingOperators, op->type) == 0) return {};
  const Node* dq = dequantizer_of(graph, op->input(0));
  if (dq == nullptr || !same_grids(graph, q, *dq)) return {};
  Node moved = *op;
  moved.inputs[0] = dq->input(0);
  return moved;
}

std::optional<Node> fuse_quantizer(const Rewriter& graph, const Node& q) {
  const std::optional<affine::Grid> grid = constant_grid(graph, &q);
  if (!grid) return {};
  const Rounded rounded = behind_clamp(graph, q.input(0), *grid);
  if (auto fused = with_quantized_result(graph, q, rounded)) return fused;
  if (auto fused = as_requantization(graph, q, *grid, rounded)) return fused;
  return moving_levels(graph, q);
}

}  // namespace

void fuse_integer_layers(Program& program) {
  Rewriter graph(program);
  graph.run([&](const Node& node) -> std::optional<Node> {
    if (node.type == "Conv" || node.type == "MatMul" || node.type == "Gemm")
      return with_integer_factors(graph, node);
    if (node.type == "QuantizeLinear") return fuse_quantizer(graph, node);
    if (node.type != "Mul") return as_integer_layer(node);
    const std::optional<Node> scaled = with_factor(graph, node.input(0), node.input(1));
    return scaled ? scaled : with_factor(graph, node.input(1), node.input(0));
  });
}

}  // namespace wick::onnx
