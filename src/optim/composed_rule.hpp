#pragma once

#include <wick/optim/composed.hpp>

#include <string>

namespace wick::detail {

/// Describes one composed optimizer: its name, its buffers and its update.
struct ComposedRule {
  /// A tensor that a parameter keeps between steps. It starts as zeros.
  struct Buffer {
    std::string name;
    Shape shape;
  };
  using Buffers = std::function<std::vector<Buffer>(const Shape& parameter)>;

  /// One parameter's step. The gradient is already negated for `maximize`.
  struct Step {
    Tensor parameter;
    Tensor grad;
    std::vector<Tensor> buffers;
    /// It is 1 at the parameter's first step.
    std::int64_t count;
    const optim::ParamGroupOptions& options;
  };

  /// What becomes of a complex parameter.
  enum class Complex : std::uint8_t { AsPairs, AsItIs, Refused };

  const char* name;
  Buffers buffers;
  std::function<void(const Step&)> update;
  Complex complex = Complex::AsPairs;
  bool needs_matrices = false;
  /// Whether a step updates only the rows that were looked up.
  bool is_sparse = false;
};

/// Buffers of these names, each in the shape of its parameter.
ComposedRule::Buffers like_the_parameter(std::vector<std::string> names);

}  // namespace wick::detail
