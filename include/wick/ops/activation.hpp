// Activations
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// What a fused op applies last.
enum class Activation : std::uint8_t {
  None = 0,
  ReLU = 1,
  GELU = 2,
  GELUTanh = 3,
  SiLU = 4,
  Tanh = 5,
  Sigmoid = 6,
};

/// The form of GELU.
enum class Approximate : std::uint8_t { None = 0, Tanh = 1 };

struct GeluOptions {
  Approximate approximate = Approximate::None;
};

struct LeakyReluOptions {
  double negative_slope = 0.01;
};

/// `max(x, 0)`. NaN stays.
WICK_OP(relu, keep) Tensor relu(const Tensor& x);
WICK_IN_PLACE(relu_) Tensor relu_(const Tensor& x);

/// `x` where it is positive, and `negative_slope * x` elsewhere.
WICK_OP(leaky_relu, keep) Tensor leaky_relu(const Tensor& x, const LeakyReluOptions& options = {});
WICK_IN_PLACE(leaky_relu_)
Tensor leaky_relu_(const Tensor& x, const LeakyReluOptions& options = {});

/// `x` times the standard normal distribution function at `x`.
WICK_OP(gelu, keep) Tensor gelu(const Tensor& x, const GeluOptions& options = {});

/// `x * sigmoid(x)`.
WICK_OP(silu, keep) Tensor silu(const Tensor& x);
WICK_IN_PLACE(silu_) Tensor silu_(const Tensor& x);

/// `exp(x)`, scaled to sum to 1 along `dim`.
WICK_OP(softmax, gpu_float32) Tensor softmax(const Tensor& x, std::int64_t dim);

/// The logarithm of `softmax`, without its underflow.
WICK_OP(log_softmax, gpu_float32) Tensor log_softmax(const Tensor& x, std::int64_t dim);

}  // namespace wick
