// The converters from Keras, Caffe and Core ML wrote these. Each is a few of today's operators.
#include <wick/from_values.hpp>

#include <algorithm>

#include "models/onnx/passes/upgrade.hpp"

namespace wick::onnx {
namespace {

Id real_attribute(Upgrade& u, std::string_view name, double otherwise) {
  return u.real(u.take<double>(name).value_or(otherwise));
}

/// alpha * x + beta
void affine_map(Upgrade& u) {
  const Id scaled = u.emit("Mul", {u.node.input(0), real_attribute(u, "alpha", 1)});
  u.become("Add", {scaled, real_attribute(u, "beta", 0)});
}

/// alpha * curve(beta * x)
void scaled_curve(Upgrade& u, const char* curve) {
  const Id scaled = u.emit("Mul", {u.node.input(0), real_attribute(u, "beta", 1)});
  const Id curved = u.emit(curve, {scaled});
  u.become("Mul", {curved, real_attribute(u, "alpha", 1)});
}

void scale_only(Upgrade& u) { u.become("Mul", {u.node.input(0), real_attribute(u, "scale", 1)}); }

/// A scale, and then a bias for each channel of [N, C, H, W].
void scale_picture(Upgrade& u) {
  const std::optional<std::vector<double>> biases = u.take<std::vector<double>>("bias");
  scale_only(u);
  if (!biases || biases->empty()) return;
  const Id scaled = u.emit_self();
  const Tensor bias = tensor(*biases, {DType::Float32, Device::cpu()}).view({-1, 1, 1});
  u.become("Add", {scaled, u.emit("CastLike", {add_constant(u.program, bias), scaled})});
}

/// The border is left, top, right and bottom. A scale is the height and the width to keep.
void crop_picture(Upgrade& u) {
  const auto border = u.node.find_or("border", Shape());
  const auto sizes = u.node.find_or("scale", Shape());
  const auto is_count = [](int64_t count) { return count >= 0 && count <= INT32_MAX; };
  if (border.size() != 4 || (!sizes.empty() && sizes.size() != 2) ||
      !std::ranges::all_of(border, is_count) || !std::ranges::all_of(sizes, is_count)) {
    return;
  }
  u.take<Shape>("border");
  u.take<Shape>("scale");
  const Shape starts{border[1], border[0]};
  Shape ends{-border[3], -border[2]};
  for (std::size_t i = 0; i < 2; ++i) {
    if (ends[i] == 0) ends[i] = INT64_MAX;
    if (!sizes.empty()) ends[i] = starts[i] + sizes[i];
  }
  u.become("Slice", {u.node.input(0), u.constant(starts), u.constant(ends), u.constant({2, 3})});
}

void early_moments(Upgrade& u) {
  const bool across_channels = u.take<int64_t>("across_channels").value_or(0) != 0;
  const Shape axes = across_channels ? Shape{0, 1, 2, 3} : Shape{0, 2, 3};
  if (u.take<int64_t>("normalize_variance").value_or(1) != 0) {
    u.node.attributes.emplace("axes", axes);
    return;
  }
  u.become("Sub", {u.node.input(0), u.emit("ReduceMean", {u.node.input(0), u.constant(axes)})});
}

}  // namespace

std::vector<UpgradeRule> experimental_rules() {
  return {
      {"Affine", kEverySet, affine_map},
      {"Crop", kEverySet, crop_picture},
      {"DynamicSlice", kEverySet, [](Upgrade& u) { u.node.type = "Slice"; }},
      {"ImageScaler", kEverySet, scale_picture},
      {"MeanVarianceNormalization", 9, early_moments},
      {"MemcpyFromHost MemcpyToHost", kEverySet, [](Upgrade& u) { u.node.type = "Identity"; }},
      {"ParametricSoftplus", kEverySet, [](Upgrade& u) { scaled_curve(u, "Softplus"); }},
      {"Scale", kEverySet, scale_only},
      {"ScaledTanh", kEverySet, [](Upgrade& u) { scaled_curve(u, "Tanh"); }},
  };
}

}  // namespace wick::onnx
