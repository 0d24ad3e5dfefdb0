// The table of operators, a family to each file in operators/.
#pragma once

#include <limits>

#include "models/onnx/call.hpp"

namespace wick::onnx {

constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();

struct Operator {
  /// `attributes` lists the supported attributes, separated by spaces. "mode=a|b" also limits the
  /// values. Loading rejects any other attribute, so that none is silently ignored.
  Operator(std::string_view type, std::size_t max_inputs, std::string_view attributes,
           Tensor (*one)(const Call&))
      : type(type), max_inputs(max_inputs), attributes(attributes), one(one) {}
  Operator(std::string_view type, std::size_t max_inputs, std::string_view attributes,
           Values (*many)(const Call&))
      : type(type), max_inputs(max_inputs), attributes(attributes), many(many) {}

  std::string_view type;
  std::size_t max_inputs;
  std::string_view attributes;
  Tensor (*one)(const Call&) = nullptr;
  Values (*many)(const Call&) = nullptr;
  /// Whether constant folding may run it: it is deterministic, and its cost depends only on input
  /// sizes.
  bool folds = false;
  /// Whether it can be part of a float16 chain that runs in float32. Its one output has the dtype
  /// of its first input.
  bool is_arithmetic = false;
};

using Operators = std::vector<Operator>;

/// Sets `folds` on each.
Operators folding(Operators operators);

Operators elementwise_operators();
Operators activation_operators();
Operators reduction_operators();
Operators shape_operators();
Operators creation_operators();
Operators indexing_operators();
Operators product_operators();
Operators convolution_operators();
Operators pooling_operators();
Operators resampling_operators();
Operators normalization_operators();
Operators attention_operators();
Operators recurrent_operators();
Operators loss_operators();
Operators control_operators();
Operators sequence_operators();
Operators classical_operators();
Operators suppression_operators();
Operators region_operators();
Operators patch_operators();
Operators signal_operators();
Operators elimination_operators();
Operators byte_operators();
Operators ngram_operators();
Operators random_operators();
Operators state_space_operators();
Operators contrib_attention_operators();
Operators contrib_decoding_operators();
Operators contrib_normalization_operators();
Operators conversion_operators();
Operators integer_layer_operators();
Operators grouped_weight_operators();
Operators quantized_contrib_operators();

/// Null if there is none. Those that only fusion makes have names that start with "Fused".
const Operator* find_operator(std::string_view type);

/// Looks up a node's operator, and records what it needs that Wick lacks.
void bind_operator(Node& node, std::set<std::string>& unsupported);
/// Binds each node that has no operator yet.
void bind_operators(Program& program);

}  // namespace wick::onnx
