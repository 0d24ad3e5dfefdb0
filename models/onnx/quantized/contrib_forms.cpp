// ONNX Runtime's quantized operators are float ones between DequantizeLinear and QuantizeLinear.
// Written that way, they are fused like any file in the QDQ form.
#include <algorithm>

#include "models/onnx/operators/axes.hpp"
#include "models/onnx/passes/upgrade.hpp"

namespace wick::onnx {
namespace {

/// The input at `first`, which its scale and its zero point follow.
Id real_input(Upgrade& u, std::size_t first) {
  return u.emit("DequantizeLinear",
                {u.node.input(first), u.node.input(first + 1), u.node.input(first + 2)});
}

/// Without a zero point, the result's levels are of the type of those at `like`.
void quantize_result(Upgrade& u, Id y, std::size_t scale, std::size_t like = 0) {
  Id zero_point = u.node.input(scale + 1);
  if (zero_point == kAbsent) zero_point = u.emit("CastLike", {u.integer(0), u.node.input(like)});
  u.become("QuantizeLinear", {y, u.node.input(scale), zero_point});
}

/// Adds the node without its domain and its prefix, on other inputs. It takes the attributes along.
Id emit_plain(Upgrade& u, std::vector<Id> inputs) {
  constexpr std::string_view kPrefix = "com.microsoft.QLinear";
  return u.emit(u.node.type.substr(kPrefix.size()), std::move(inputs),
                std::exchange(u.node.attributes, {}));
}

/// The permutations that bring an image's channels from the end to axis 1, and back.
std::pair<Shape, Shape> channel_moves(const Upgrade& u) {
  const auto axes =
      std::clamp<int64_t>(std::ssize(u.node.find_or("kernel_shape", Shape{1, 1})), 1, 3);
  return {joined({{0, axes + 1}, range_of(1, axes + 1)}),
          joined({{0}, range_of(2, axes + 2), {1}})};
}

/// Wraps the node in transposes, which are views, after `rewrite` has given it its channels first.
void with_channels_first(Upgrade& u, bool has_them_last, void (*rewrite)(Upgrade&)) {
  const auto [there, back] = channel_moves(u);
  if (has_them_last) u.set_input(0, u.emit("Transpose", {u.node.input(0)}, {{"perm", there}}));
  rewrite(u);
  if (!has_them_last) return;
  u.become("Transpose", {u.emit_self()});
  u.node.attributes["perm"] = back;
}

bool takes_channels_last(Upgrade& u) { return u.take<int64_t>("channels_last").value_or(0) != 0; }

void unwrap_unary(Upgrade& u) { quantize_result(u, emit_plain(u, {real_input(u, 0)}), 3); }

void unwrap_binary(Upgrade& u) {
  quantize_result(u, emit_plain(u, {real_input(u, 0), real_input(u, 3)}), 6);
}

void unwrap_where(Upgrade& u) {
  quantize_result(u, emit_plain(u, {u.node.input(0), real_input(u, 1), real_input(u, 4)}), 7, 1);
}

void unwrap_concat(Upgrade& u) {
  std::vector<Id> parts;
  for (std::size_t first = 2; first < u.node.inputs.size(); first += 3)
    parts.push_back(real_input(u, first));
  quantize_result(u, emit_plain(u, std::move(parts)), 0, 2);
}

void unwrap_softmax(Upgrade& u) {
  if (u.take<int64_t>("opset").value_or(13) >= 13) {
    unwrap_unary(u);
    return;
  }
  // An older Softmax runs over all the axes from this one on.
  const Id x = real_input(u, 0);
  const Id rows = u.emit("Flatten", {x}, {{"axis", u.take<int64_t>("axis").value_or(-1)}});
  quantize_result(u, u.emit("Reshape", {emit_plain(u, {rows}), u.emit("Shape", {x})}), 3);
}

void unwrap_dynamic_matmul(Upgrade& u) {
  const Id levels = u.emit("DynamicQuantizeLinear", {u.node.input(0)});
  const Id scale = u.fresh_value();
  const Id zero_point = u.fresh_value();
  u.before.back().outputs = {levels, scale, zero_point};
  const Node& node = u.node;
  u.become("com.microsoft.MatMulIntegerToFloat",
           {levels, node.input(1), scale, node.input(2), zero_point, node.input(3), node.input(4)});
}

void unwrap_embeddings(Upgrade& u) {
  const Node& node = u.node;
  std::vector inputs{node.input(0), node.input(1)};
  // Three tables, a weight and a bias come next. Their scales start at 8, and their zero points
  // at 13.
  for (std::size_t i = 2; i < 7; ++i) {
    const std::vector parts{node.input(i), node.input(i + 6), node.input(i + 11)};
    inputs.push_back(parts[0] == kAbsent ? kAbsent : u.emit("DequantizeLinear", parts));
  }
  inputs.push_back(node.input(7));
  u.become("com.microsoft.EmbedLayerNormalization", std::move(inputs));
}

}  // namespace

std::vector<UpgradeRule> quantized_contrib_rules() {
  return {
      {"com.microsoft.DequantizeLinear com.microsoft.QuantizeLinear", kEverySet, drop_domain},
      {"com.microsoft.DynamicQuantizeMatMul", kEverySet, unwrap_dynamic_matmul},
      {"com.microsoft.NhwcMaxPool", kEverySet,
       [](Upgrade& u) {
         with_channels_first(u, true, [](Upgrade& inner) { inner.node.type = "MaxPool"; });
       }},
      {"com.microsoft.QEmbedLayerNormalization", kEverySet, unwrap_embeddings},
      {"com.microsoft.QLinearAdd com.microsoft.QLinearMul", kEverySet, unwrap_binary},
      {"com.microsoft.QLinearAveragePool com.microsoft.QLinearGlobalAveragePool", kEverySet,
       [](Upgrade& u) { with_channels_first(u, takes_channels_last(u), unwrap_unary); }},
      {"com.microsoft.QLinearConcat", kEverySet, unwrap_concat},
      {"com.microsoft.QLinearConv", kEverySet,
       [](Upgrade& u) { with_channels_first(u, takes_channels_last(u), drop_domain); }},
      {"com.microsoft.QLinearLeakyRelu com.microsoft.QLinearSigmoid", kEverySet, unwrap_unary},
      {"com.microsoft.QLinearSoftmax", kEverySet, unwrap_softmax},
      {"com.microsoft.QLinearWhere", kEverySet, unwrap_where},
  };
}

}  // namespace wick::onnx
