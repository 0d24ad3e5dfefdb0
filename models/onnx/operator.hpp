// The table of operators, a family to each file in operators/.
#pragma once

#include <limits>

#include "models/onnx/call.hpp"

namespace wick::onnx {

constexpr std::size_t kAnyNumber = std::numeric_limits<std::size_t>::max();

struct Operator {
  /// `attributes` are all that it honours, with spaces between. "mode=a|b" also limits the values.
  /// Any other is refused at load, so that none is passed over in silence.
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
  /// It draws no random numbers, and its work is bounded by its inputs' sizes, not their values.
  bool folds = false;
  /// Its one result has the dtype of its first input, and need not be rounded for the next such
  /// node.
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

/// Null if there is none. Those that only fusion makes have names that start with "Fused".
const Operator* find_operator(std::string_view type);

/// Gives each node its operator, and notes what Wick lacks.
void bind_operators(Program& program);

}  // namespace wick::onnx
