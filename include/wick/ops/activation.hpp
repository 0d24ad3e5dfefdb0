// Activations
#pragma once

#include <wick/tensor.hpp>

namespace wick {

/// The activation that a fused op applies to its result.
enum class Activation : std::uint8_t {
  None = 0,
  ReLU = 1,
  GELU = 2,
  GELUTanh = 3,
  SiLU = 4,
  Tanh = 5,
  Sigmoid = 6,
  ReLU6 = 7,
  Hardswish = 8,
  Hardsigmoid = 9,
};

/// Whether GELU is exact, or uses the tanh approximation.
enum class Approximate : std::uint8_t { None = 0, Tanh = 1 };

struct GeluOptions {
  /// The exact form, or the approximation by tanh.
  Approximate approximate = Approximate::None;
};

struct LeakyReluOptions {
  /// Multiplies the negative inputs.
  double negative_slope = 0.01;
};

struct SoftmaxOptions {
  /// Casts the input first.
  std::optional<DType> dtype = {};
};

struct EluOptions {
  /// The value that negative inputs tend to, negated.
  Scalar alpha = 1;
};

struct ShrinkOptions {
  /// The half-width of the band around zero that becomes zero.
  double lambd = 0.5;
};

struct HardtanhOptions {
  /// The lower bound.
  Scalar min_val = -1;
  /// The upper bound.
  Scalar max_val = 1;
};

struct SoftplusOptions {
  /// The sharpness of the bend.
  double beta = 1;
  /// Where `beta * x` is above this, the result is `x` itself, which avoids overflow.
  double threshold = 20;
};

/// `max(x, 0)`. NaN propagates.
WICK_OP(relu, keep) Tensor relu(const Tensor& x);
WICK_IN_PLACE(relu_) Tensor relu_(const Tensor& x);

/// `x` where it is positive, and `negative_slope * x` elsewhere.
WICK_OP(leaky_relu, keep) Tensor leaky_relu(const Tensor& x, const LeakyReluOptions& options = {});
WICK_IN_PLACE(leaky_relu_)
Tensor leaky_relu_(const Tensor& x, const LeakyReluOptions& options = {});

/// `x` times the standard normal CDF at `x`.
WICK_OP(gelu, keep) Tensor gelu(const Tensor& x, const GeluOptions& options = {});

/// `x * sigmoid(x)`.
WICK_OP(silu, keep) Tensor silu(const Tensor& x);
WICK_IN_PLACE(silu_) Tensor silu_(const Tensor& x);

/// `x` where it is positive, and `alpha * expm1(x)` elsewhere.
WICK_OP(elu, keep) Tensor elu(const Tensor& x, const EluOptions& options = {});
WICK_IN_PLACE(elu_) Tensor elu_(const Tensor& x, const EluOptions& options = {});

/// `x` where it is positive, and `alpha * expm1(x / alpha)` elsewhere.
WICK_OP(celu, keep) Tensor celu(const Tensor& x, const EluOptions& options = {});
WICK_IN_PLACE(celu_) Tensor celu_(const Tensor& x, const EluOptions& options = {});

/// The self-normalising `elu`, whose constants keep activations at mean 0 and variance 1.
WICK_OP(selu, keep) Tensor selu(const Tensor& x);
WICK_IN_PLACE(selu_) Tensor selu_(const Tensor& x);

/// `leaky_relu` with a learnable slope. `weight` holds one slope, or one for each channel.
WICK_OP(prelu, lower) Tensor prelu(const Tensor& x, const Tensor& weight);

/// Clamps each element to [0, 6].
WICK_OP(relu6, keep) Tensor relu6(const Tensor& x);
WICK_IN_PLACE(relu6_) Tensor relu6_(const Tensor& x);

/// Clamps each element to [min_val, max_val]. The gradient is 0 at both bounds.
WICK_OP(hardtanh, keep) Tensor hardtanh(const Tensor& x, const HardtanhOptions& options = {});
WICK_IN_PLACE(hardtanh_) Tensor hardtanh_(const Tensor& x, const HardtanhOptions& options = {});

/// `relu6(x + 3) / 6`.
WICK_OP(hardsigmoid, keep) Tensor hardsigmoid(const Tensor& x);
WICK_IN_PLACE(hardsigmoid_) Tensor hardsigmoid_(const Tensor& x);

/// `x * hardsigmoid(x)`.
WICK_OP(hardswish, keep) Tensor hardswish(const Tensor& x);
WICK_IN_PLACE(hardswish_) Tensor hardswish_(const Tensor& x);

/// 0 where `abs(x) <= lambd`, and `x` elsewhere.
WICK_OP(hardshrink, keep) Tensor hardshrink(const Tensor& x, const ShrinkOptions& options = {});

/// Moves each element toward 0 by at most `lambd`.
WICK_OP(softshrink, keep) Tensor softshrink(const Tensor& x, const ShrinkOptions& options = {});

/// `x` where it is above `threshold`, and `value` elsewhere.
WICK_OP(threshold, keep) Tensor threshold(const Tensor& x, Scalar threshold, Scalar value);
WICK_IN_PLACE(threshold_) Tensor threshold_(const Tensor& x, Scalar threshold, Scalar value);

/// `log1p(exp(beta * x)) / beta`.
WICK_OP(softplus, gpu_float32)
Tensor softplus(const Tensor& x, const SoftplusOptions& options = {});

/// `log(sigmoid(x))`, computed in a numerically stable way.
WICK_OP(log_sigmoid, keep) Tensor log_sigmoid(const Tensor& x);

/// `x * tanh(softplus(x))`.
WICK_OP(mish, keep) Tensor mish(const Tensor& x);
WICK_IN_PLACE(mish_) Tensor mish_(const Tensor& x);

/// `x / (1 + abs(x))`.
WICK_OP(softsign, keep) Tensor softsign(const Tensor& x);

/// The gated linear unit: the first half of `x` along `dim`, times the sigmoid of the second half.
WICK_OP(glu, keep) Tensor glu(const Tensor& x, std::int64_t dim = -1);

/// `exp(x)`, scaled to sum to 1 along `dim`.
WICK_OP(softmax, gpu_float32)
Tensor softmax(const Tensor& x, std::int64_t dim, const SoftmaxOptions& options = {});

/// `log(softmax(x))` along `dim`, computed in a numerically stable way.
WICK_OP(log_softmax, gpu_float32)
Tensor log_softmax(const Tensor& x, std::int64_t dim, const SoftmaxOptions& options = {});

/// `softmax` of `-x`.
WICK_OP(softmin, gpu_float32)
Tensor softmin(const Tensor& x, std::int64_t dim, const SoftmaxOptions& options = {});

/// `x - tanh(x)`.
WICK_OP(tanhshrink, keep) Tensor tanhshrink(const Tensor& x);

}  // namespace wick
