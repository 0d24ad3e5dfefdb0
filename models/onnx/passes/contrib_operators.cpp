// ONNX Runtime's own operators that are only a few standard nodes. Wick's fusions then treat those
// nodes like any others, so an optimized file runs on the same kernels as the plain one.
#include <algorithm>

#include "models/onnx/passes/upgrade.hpp"

namespace wick::onnx {
namespace {

/// A node with more inputs than its operator has is left for binding to refuse.
template <std::size_t kMostInputs, void (*expand)(Upgrade&)>
void with_inputs(Upgrade& u) {
  if (u.node.inputs.size() <= kMostInputs) expand(u);
}

Id plus_optional(Upgrade& u, Id x, Id term) {
  return term == kAbsent ? x : u.emit("Add", {x, term});
}

/// Adds the node as another operator, with its first three inputs, and returns its output.
Id emit_layer(Upgrade& u, const char* type) {
  u.node.type = type;
  u.node.inputs.resize(std::min<std::size_t>(u.node.inputs.size(), 3));
  return u.emit_self();
}

/// Whether a FusedConv or a FusedGemm has an activation that is a standard operator, or none.
bool has_plain_activation(const Upgrade& u) {
  constexpr std::string_view kKnown =
      "Clip Elu HardSigmoid HardSwish Identity LeakyRelu Relu Selu Sigmoid Softplus Softsign Tanh "
      "ThresholdedRelu";
  return std::ranges::count(split(kKnown, ' '),
                            u.node.find_or<std::string>("activation", "Identity")) > 0;
}

void expand_fused_conv(Upgrade& u) {
  if (!has_plain_activation(u)) return;
  const std::string activation = u.take<std::string>("activation").value_or("Identity");
  const auto numbers =
      u.take<std::vector<double>>("activation_params").value_or(std::vector<double>());
  const Id residual = u.node.input(3);
  u.become(activation, {plus_optional(u, emit_layer(u, "Conv"), residual)});
  for (std::size_t i = 0; i < std::min<std::size_t>(numbers.size(), 2); ++i) {
    if (activation == "Clip") {
      u.set_input(i + 1, u.real(numbers[i]));
    } else {
      u.node.attributes[i == 0 ? "alpha" : "beta"] = numbers[i];
    }
  }
}

void expand_fused_gemm(Upgrade& u) {
  if (!has_plain_activation(u)) return;
  const std::string activation = u.take<std::string>("activation").value_or("Identity");
  Attributes settings;
  for (const std::string name : {"alpha", "beta", "gamma"}) {
    if (const auto number = u.take<double>("activation_" + name)) settings[name] = *number;
  }
  u.become(activation, {emit_layer(u, "Gemm")});
  u.node.attributes = std::move(settings);
}

void expand_channels_last_conv(Upgrade& u) {
  for (const std::size_t input : {0, 1})
    u.set_input(input, u.emit("Transpose", {u.node.input(input)}, {{"perm", Shape{0, 3, 1, 2}}}));
  u.become("Transpose", {emit_layer(u, "Conv")});
  u.node.attributes["perm"] = Shape{0, 2, 3, 1};
}

void expand_fused_matmul(Upgrade& u) {
  const auto operand = [&](Id x, const std::string& letter) {
    const int64_t matrices = u.take<int64_t>("trans" + letter).value_or(0);
    const int64_t batch = u.take<int64_t>("transBatch" + letter).value_or(0);
    if (matrices == 0 && batch == 0) return x;
    // The fusion of linear layers looks for a plain Transpose of the weight.
    if (const Tensor stored = constant_at(u.program, x);
        batch == 0 && stored.defined() && stored.dim() == 2)
      return u.emit("Transpose", {x}, {{"perm", Shape{1, 0}}});
    return u.emit("wick.TransposeOperand", {x}, {{"batch", batch}, {"matrices", matrices}});
  };
  u.become("MatMul", {operand(u.node.input(0), "A"), operand(u.node.input(1), "B")});
  if (const double alpha = u.take<double>("alpha").value_or(1); alpha != 1)
    u.become("Mul", {u.emit_self(), u.real(alpha)});
}

/// Adds the bias and then the skip connection, in which order both can join a linear layer. Their
/// sum is the node's fourth output, and the norm keeps the others.
Id emit_skip_sum(Upgrade& u, std::size_t bias) {
  u.emit("Add", {plus_optional(u, u.node.input(0), u.node.input(bias)), u.node.input(1)});
  std::vector<Id>& outputs = u.node.outputs;
  if (outputs[0] == kAbsent) outputs[0] = u.fresh_value();
  if (outputs.size() == 4) u.before.back().outputs[0] = std::exchange(outputs[3], kAbsent);
  while (outputs.back() == kAbsent) outputs.pop_back();
  u.node.attributes.emplace("epsilon", 1e-12);
  return u.before.back().outputs[0];
}

void expand_skip_layer_norm(Upgrade& u) {
  u.become("LayerNormalization", {emit_skip_sum(u, 4), u.node.input(2), u.node.input(3)});
}

void expand_skip_rms_norm(Upgrade& u) {
  u.become("RMSNormalization", {emit_skip_sum(u, 3), u.node.input(2)});
}

Id emit_biased(Upgrade& u) { return u.emit("Add", {u.node.input(0), u.node.input(1)}); }

void expand_bias_add(Upgrade& u) { u.become("Add", {emit_biased(u), u.node.input(2)}); }

void expand_bias_gelu(Upgrade& u) { u.become("Gelu", {emit_biased(u)}); }

/// The second half of the features is the gate of the first.
void expand_bias_split_gelu(Upgrade& u) {
  const Id first = u.emit("Split", {emit_biased(u)}, {{"axis", int64_t{-1}}});
  const Id second = u.before.back().outputs.emplace_back(u.fresh_value());
  u.become("GeGLU", {second, first});
}

void expand_fast_gelu(Upgrade& u) {
  u.become("Gelu", {plus_optional(u, u.node.input(0), u.node.input(1))});
  u.node.attributes["approximate"] = "tanh";
}

void expand_gemm_fast_gelu(Upgrade& u) {
  u.node.inputs = {u.emit("MatMul", {u.node.input(0), u.node.input(1)}), u.node.input(2)};
  expand_fast_gelu(u);
}

void expand_quick_gelu(Upgrade& u) {
  u.node.type = "Swish";
  u.node.attributes.emplace("alpha", 1.702);
}

}  // namespace

std::vector<UpgradeRule> contrib_rules() {
  return {
      {"com.microsoft.BiasAdd", kEverySet, with_inputs<3, expand_bias_add>},
      {"com.microsoft.BiasGelu", kEverySet, with_inputs<2, expand_bias_gelu>},
      {"com.microsoft.BiasSplitGelu", kEverySet, with_inputs<2, expand_bias_split_gelu>},
      {"com.microsoft.ExpandDims", kEverySet, [](Upgrade& u) { u.node.type = "Unsqueeze"; }},
      {"com.microsoft.FastGelu", kEverySet, with_inputs<2, expand_fast_gelu>},
      {"com.microsoft.FusedConv", kEverySet, with_inputs<4, expand_fused_conv>},
      {"com.microsoft.FusedGemm", kEverySet, with_inputs<3, expand_fused_gemm>},
      {"com.microsoft.FusedMatMul com.microsoft.TransposeMatMul", kEverySet,
       with_inputs<2, expand_fused_matmul>},
      {"com.microsoft.GatherND com.microsoft.Gelu com.microsoft.GridSample com.microsoft.Trilu",
       kEverySet, drop_domain},
      {"com.microsoft.GemmFastGelu", kEverySet, with_inputs<3, expand_gemm_fast_gelu>},
      {"com.microsoft.NhwcConv", kEverySet, with_inputs<3, expand_channels_last_conv>},
      {"com.microsoft.QuickGelu", kEverySet, expand_quick_gelu},
      {"com.microsoft.SkipLayerNormalization", kEverySet, with_inputs<5, expand_skip_layer_norm>},
      {"com.microsoft.SkipSimplifiedLayerNormalization", kEverySet,
       with_inputs<4, expand_skip_rms_norm>},
      // ONNX Runtime writes this one without its domain.
      {"SimplifiedLayerNormalization com.microsoft.SimplifiedLayerNormalization", kEverySet,
       [](Upgrade& u) { u.node.type = "RMSNormalization"; }},
  };
}

}  // namespace wick::onnx
