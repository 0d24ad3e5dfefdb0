// The changes in the history of the standard operators that do more than add an option.
#include <cmath>

#include "models/onnx/passes/upgrade.hpp"

namespace wick::onnx {
namespace {

/// Gives `b` trailing sizes of 1, so that its first axis meets the axis `axis` of `a`.
Id aligned(Upgrade& u, Id a, Id b, int64_t axis) {
  const Id sizes = u.emit("Shape", {b});
  const Id spanned = u.emit("Shape", {u.emit("Shape", {a}, {{"start", axis}})});
  const Id missing = u.emit("Relu", {u.emit("Sub", {spanned, u.emit("Shape", {sizes})})});
  const Id units = u.emit("Expand", {u.integer(1), missing});
  return u.emit("Reshape", {b, u.emit("Concat", {sizes, units}, {{"axis", int64_t{0}}})});
}

void explicit_broadcast(Upgrade& u) {
  const bool broadcasts = u.take<int64_t>("broadcast").value_or(0) != 0;
  if (const auto axis = u.take<int64_t>("axis"); axis && broadcasts)
    u.set_input(1, aligned(u, u.node.input(0), u.node.input(1), *axis));
}

void slope_by_channel(Upgrade& u) {
  u.set_input(1, aligned(u, u.node.input(0), u.node.input(1), 1));
}

/// Makes the node work on `x` in another shape, and gives its result the shape of `x` again.
void run_reshaped(Upgrade& u, const Shape& sizes) {
  const Id x = u.node.input(0);
  u.set_input(0, u.emit("Reshape", {x, u.constant(sizes)}));
  const Id y = u.emit_self();
  u.become("Reshape", {y, u.emit("Shape", {x})});
}

/// With spatial = 0, each element of an example has its own statistics. MXNet wrote that even for
/// those of a channel.
void batch_norm_by_element(Upgrade& u) {
  if (u.take<int64_t>("spatial").value_or(1) != 0) return;
  if (const Tensor scale = constant_at(u.program, u.node.input(1));
      scale.defined() && scale.dim() == 1) {
    return;
  }
  if (u.node.outputs.size() != 1) {
    u.node.attributes["spatial"] = int64_t{0};
    return;
  }
  for (std::size_t i = 1; i < u.node.inputs.size(); ++i)
    u.set_input(i, u.emit("Reshape", {u.node.inputs[i], u.constant({-1})}));
  run_reshaped(u, {0, -1});
}

/// Naming the statistics as outputs is what made a batch norm train.
void batch_norm_in_training(Upgrade& u) {
  if (u.node.outputs.size() > 1) u.node.attributes["training_mode"] = int64_t{1};
}

/// Each group had one scale and one bias, as each channel of an instance norm has.
void scales_by_group(Upgrade& u) {
  if (u.node.outputs.size() != 1 || u.node.find_or<int64_t>("num_groups", 0) <= 0) return;
  u.node.type = "InstanceNormalization";
  run_reshaped(u, {0, u.take<int64_t>("num_groups").value(), -1});
}

/// The axis and all after it counted as one. Exporters mostly mean the last axis, but give it as a
/// positive number. No rank is known yet, so the node keeps a flag, and can still be fused.
void softmax_over_rows(Upgrade& u) {
  u.node.attributes.emplace("axis", int64_t{1});
  if (u.node.find_or<int64_t>("axis", 1) != -1) u.node.attributes["wick.flatten"] = int64_t{1};
}

/// Before set 12 a Dropout never dropped, and before set 10 its mask had the dtype of its input.
void inference_dropout(Upgrade& u) {
  u.take<int64_t>("is_test");
  u.take<double>("ratio");
  if (u.node.opset >= 10 || u.node.outputs.size() != 2) return;
  Node dropout = u.node;
  dropout.outputs[1] = u.fresh_value();
  u.become("CastLike", {dropout.outputs[1], u.node.input(0)});
  u.node.outputs.erase(u.node.outputs.begin());
  u.before.push_back(std::move(dropout));
}

void resize_by_scales(Upgrade& u) {
  // ONNX Runtime takes the element below when it enlarges, and the one above when it shrinks.
  // PyTorch always takes the one below, and so does the Upsample that it wrote.
  const bool floors = u.node.type == "Upsample" && u.program.producer.starts_with("pytorch");
  if (u.node.attributes.contains("height_scale")) {
    const double height = u.take<double>("height_scale").value_or(1);
    u.node.attributes["scales"] =
        std::vector<double>{1, 1, height, u.take<double>("width_scale").value_or(1)};
  }
  u.move_to_input("scales", 1);
  if (u.node.inputs.size() != 2) return;
  u.become("Resize", {u.node.input(0), kAbsent, u.node.input(1)});
  if (u.node.find_or<std::string>("mode", "") == "bilinear") u.node.attributes["mode"] = "linear";
  u.node.attributes["coordinate_transformation_mode"] = "asymmetric";
  if (floors) {
    u.node.attributes["nearest_mode"] = "floor";
  } else {
    u.node.attributes.erase("nearest_mode");
    u.node.attributes["wick.ceil_if_shrinking"] = int64_t{1};
  }
}

void clip_bounds(Upgrade& u) {
  u.move_to_input("min", 1);
  u.move_to_input("max", 2);
}

void pad_counts(Upgrade& u) {
  u.move_to_input("paddings", 1);
  u.move_to_input("pads", 1);
  u.move_to_input("value", 2);
}

void slice_bounds(Upgrade& u) {
  u.move_to_input("starts", 1);
  u.move_to_input("ends", 2);
  u.move_to_input("axes", 3);
}

void cast_by_name(Upgrade& u) {
  const ElementType type = element_type_named(u.node.find_or<std::string>("to", ""));
  if (type != ElementType::Undefined) u.node.attributes["to"] = static_cast<int64_t>(type);
}

void short_selu_defaults(Upgrade& u) {
  u.node.attributes.emplace("alpha", double{1.6732F});
  u.node.attributes.emplace("gamma", double{1.0507F});
}

void float_exponent(Upgrade& u) {
  constexpr double kLargest = 1 << 20;
  const double p = u.node.find_or("p", 0.0);
  if (p >= 1 && p <= kLargest && p == std::floor(p))
    u.node.attributes["p"] = static_cast<int64_t>(p);
}

void grid_modes(Upgrade& u) {
  const auto mode = u.node.find_or<std::string>("mode", "");
  if (mode.starts_with("bi")) u.node.attributes["mode"] = mode.substr(2);
}

void unshifted_regions(Upgrade& u) {
  u.node.attributes.emplace("coordinate_transformation_mode", "output_half_pixel");
}

void exact_hamming_coefficients(Upgrade& u) {
  u.node.attributes.emplace("alpha", 25.0 / 46);
  u.node.attributes.emplace("beta", 21.0 / 46);
}

void transform_axis(Upgrade& u) { u.set_input(2, u.integer(u.take<int64_t>("axis").value_or(1))); }

}  // namespace

std::vector<UpgradeRule> old_form_rules() {
  // Some converters raise a file's operator set and leave its nodes. So where the form cannot be
  // mistaken, a rule holds for every set.
  return {
      {"Add And Div Equal Greater Less Mul Or Pow Sub Xor", 7, explicit_broadcast},
      {"BatchNormalization", 7, [](Upgrade& u) { u.take<int64_t>("is_test"); }},
      {"BatchNormalization", 14, batch_norm_in_training},
      {"BatchNormalization", kEverySet, batch_norm_by_element},
      {"Cast", 6, cast_by_name},
      {"Clip", 11, clip_bounds},
      {"DFT", 20, transform_axis},
      {"Dropout", kEverySet, inference_dropout},
      {"Gemm", 7, [](Upgrade& u) { u.take<int64_t>("broadcast"); }},
      {"GlobalLpPool LpPool", 2, float_exponent},
      {"GridSample com.microsoft.GridSample", kEverySet, grid_modes},
      {"GroupNormalization", 21, scales_by_group},
      {"GRU LSTM RNN", 7, [](Upgrade& u) { u.take<int64_t>("output_sequence"); }},
      {"HammingWindow", 29, exact_hamming_coefficients},
      {"Hardmax LogSoftmax Softmax", 13, softmax_over_rows},
      {"Pad", 11, pad_counts},
      {"PRelu", 7, slope_by_channel},
      {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
       "ReduceSum ReduceSumSquare Squeeze Unsqueeze",
       kEverySet, [](Upgrade& u) { u.move_to_input("axes", 1); }},
      {"Reshape", 5, [](Upgrade& u) { u.move_to_input("shape", 1); }},
      {"Resize", 11, resize_by_scales},
      {"RoiAlign", 16, unshifted_regions},
      {"Scan", 9, upgrade_batched_scan},
      {"Scatter", kEverySet, [](Upgrade& u) { u.node.type = "ScatterElements"; }},
      {"Selu", 6, short_selu_defaults},
      {"Slice", 10, slice_bounds},
      {"Split", kEverySet, [](Upgrade& u) { u.move_to_input("split", 1); }},
      {"TopK", 10, [](Upgrade& u) { u.move_to_input("k", 1); }},
      {"Upsample", kEverySet, resize_by_scales},
  };
}

}  // namespace wick::onnx
