// What the constructors of layers share.
#pragma once

#include <wick/nn/module.hpp>

#include "ops/op.hpp"

namespace wick::nn {

/// Creates parameters with the dtype and device of a layer's options, and labels its constructor's
/// errors. Under `SkipInit` it leaves them uninitialised.
class ParameterMaker {
 public:
  template <class Options>
  ParameterMaker(const char* layer, const Options& options)
      : op_(layer), kind_{options.dtype, options.device} {
    if constexpr (requires { options.generator; }) generator_ = options.generator;
  }

  [[nodiscard]] Tensor filled(const Shape& shape, double value) const;
  /// Samples uniformly within ±1 / sqrt(fan_in), which equals PyTorch's default Kaiming
  /// initialisation.
  [[nodiscard]] Tensor by_fan_in(const Shape& shape, int64_t fan_in) const;
  [[nodiscard]] Tensor normal(const Shape& shape) const;
  [[nodiscard]] Tensor xavier_uniform(const Shape& shape) const;
  [[nodiscard]] Tensor xavier_normal(const Shape& shape) const;

 private:
  Creation op_;
  TensorOptions kind_;
  std::optional<Generator> generator_;
};

/// Throws unless `number` is positive. `name` identifies the argument in the error.
void check_positive(int64_t number, const char* name);

}  // namespace wick::nn
