// Activations. Each applies the op of the same name, and takes that op's options.
#pragma once

#include <wick/nn/op_layers.hpp>
#include <wick/ops/activation.hpp>
#include <wick/ops/random.hpp>
#include <wick/ops/trigonometry.hpp>
#include <wick/ops/unary.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace wick::nn {

/// Computes `relu6(x + 3) / 6`, a piecewise linear sigmoid.
struct WICK_API Hardsigmoid : detail::Plain<hardsigmoid> {};

/// Computes `x * hardsigmoid(x)`.
struct WICK_API Hardswish : detail::Plain<hardswish> {};

/// Computes `log(sigmoid(x))` without overflow.
struct WICK_API LogSigmoid : detail::Plain<log_sigmoid> {};

/// Computes `x * tanh(softplus(x))`.
struct WICK_API Mish : detail::Plain<mish> {};

/// Computes `max(x, 0)`.
struct WICK_API ReLU : detail::Plain<relu> {};

/// Clamps each element to [0, 6].
struct WICK_API ReLU6 : detail::Plain<relu6> {};

/// The scaled ELU of self-normalising networks.
struct WICK_API SELU : detail::Plain<selu> {};

/// Computes `1 / (1 + exp(-x))`.
struct WICK_API Sigmoid : detail::Plain<sigmoid> {};

/// Computes `x * sigmoid(x)`, which is also called swish.
struct WICK_API SiLU : detail::Plain<silu> {};

/// Computes `x / (1 + abs(x))`.
struct WICK_API Softsign : detail::Plain<softsign> {};

/// Computes the hyperbolic tangent.
struct WICK_API Tanh : detail::Plain<tanh> {};

/// Computes `x - tanh(x)`.
struct WICK_API Tanhshrink : detail::Plain<tanhshrink> {};

/// Keeps positive elements, and maps the others to `alpha * (exp(x / alpha) - 1)`.
struct WICK_API CELU : detail::WithOptions<celu, EluOptions> {
  explicit CELU(const EluOptions& options = {}) : WithOptions(options) {}
};

/// Keeps positive elements, and maps the others to `alpha * (exp(x) - 1)`.
struct WICK_API ELU : detail::WithOptions<elu, EluOptions> {
  explicit ELU(const EluOptions& options = {}) : WithOptions(options) {}
};

/// Multiplies each element by the standard normal distribution's CDF at that element.
struct WICK_API GELU : detail::WithOptions<gelu, GeluOptions> {
  explicit GELU(const GeluOptions& options = {}) : WithOptions(options) {}
};

/// Zeroes the elements within `lambd` of zero.
struct WICK_API Hardshrink : detail::WithOptions<hardshrink, ShrinkOptions> {
  explicit Hardshrink(const ShrinkOptions& options = {}) : WithOptions(options) {}
};

/// Clamps each element to [`min_val`, `max_val`].
struct WICK_API Hardtanh : detail::WithOptions<hardtanh, HardtanhOptions> {
  explicit Hardtanh(const HardtanhOptions& options = {}) : WithOptions(options) {}
};

/// Multiplies negative elements by `negative_slope`.
struct WICK_API LeakyReLU : detail::WithOptions<leaky_relu, LeakyReluOptions> {
  explicit LeakyReLU(const LeakyReluOptions& options = {}) : WithOptions(options) {}
};

/// Computes `log(1 + exp(beta * x)) / beta`.
struct WICK_API Softplus : detail::WithOptions<softplus, SoftplusOptions> {
  explicit Softplus(const SoftplusOptions& options = {}) : WithOptions(options) {}
};

/// Moves each element toward zero by `lambd`, and stops at zero.
struct WICK_API Softshrink : detail::WithOptions<softshrink, ShrinkOptions> {
  explicit Softshrink(const ShrinkOptions& options = {}) : WithOptions(options) {}
};

/// Splits `dim` in half, and multiplies the first half by the sigmoid of the second.
struct WICK_API GLU : detail::WithArgument<glu, std::int64_t> {
  explicit GLU(std::int64_t dim = -1) : WithArgument(dim) {}
};

/// Turns the scores along `dim` into probabilities that add up to 1.
class WICK_API Softmax : public Layer {
 public:
  explicit Softmax(std::int64_t dim) : dim_(dim) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return softmax(x, dim_); }

 private:
  std::int64_t dim_;
};

/// Computes the softmax of `-x` along `dim`.
class WICK_API Softmin : public Layer {
 public:
  explicit Softmin(std::int64_t dim) : dim_(dim) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return softmin(x, dim_); }

 private:
  std::int64_t dim_;
};

/// Computes the logarithm of the softmax along `dim`, without overflow.
class WICK_API LogSoftmax : public Layer {
 public:
  explicit LogSoftmax(std::int64_t dim) : dim_(dim) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return log_softmax(x, dim_); }

 private:
  std::int64_t dim_;
};

/// Replaces the elements that are at most `threshold` with `value`.
class WICK_API Threshold : public Layer {
 public:
  Threshold(Scalar threshold, Scalar value) : threshold_(threshold), value_(value) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return threshold(x, threshold_, value_);
  }

 private:
  Scalar threshold_;
  Scalar value_;
};

struct PReLUOptions {
  /// The number of slopes: 1, or one for each channel.
  std::int64_t num_parameters = 1;
  /// The value that each slope starts with.
  double init = 0.25;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
};

/// A leaky ReLU whose negative slope is learnt.
class WICK_API PReLU : public Layer {
 public:
  explicit PReLU(const PReLUOptions& options = {});

  void members(Members& member) override { member("weight", weight); }
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    const Running running(*this);
    return prelu(x, weight);
  }

  Tensor weight;
};

struct RReLUOptions {
  /// The least slope.
  double lower = 1.0 / 8;
  /// The largest slope.
  double upper = 1.0 / 3;
  std::optional<Generator> generator = {};
};

/// A leaky ReLU whose negative slopes are random in training mode, and otherwise their mean.
class WICK_API RReLU : public Layer {
 public:
  explicit RReLU(RReLUOptions options = {}) : options_(std::move(options)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return rrelu(x, {options_.lower, options_.upper, training(), options_.generator});
  }

 private:
  RReLUOptions options_;
};

}  // namespace wick::nn
