// Activations. Each applies the op of its name, and takes that op's options.
#pragma once

#include <wick/nn/op_layers.hpp>
#include <wick/ops/activation.hpp>
#include <wick/ops/trigonometry.hpp>
#include <wick/ops/unary.hpp>

#include <cstdint>
#include <optional>

namespace wick::nn {

struct WICK_API Hardsigmoid : detail::Plain<hardsigmoid> {};
struct WICK_API Hardswish : detail::Plain<hardswish> {};
struct WICK_API LogSigmoid : detail::Plain<log_sigmoid> {};
struct WICK_API Mish : detail::Plain<mish> {};
struct WICK_API ReLU : detail::Plain<relu> {};
struct WICK_API ReLU6 : detail::Plain<relu6> {};
struct WICK_API SELU : detail::Plain<selu> {};
struct WICK_API Sigmoid : detail::Plain<sigmoid> {};
struct WICK_API SiLU : detail::Plain<silu> {};
struct WICK_API Softsign : detail::Plain<softsign> {};
struct WICK_API Tanh : detail::Plain<tanh> {};

struct WICK_API CELU : detail::WithOptions<celu, EluOptions> {
  using WithOptions::WithOptions;
};
struct WICK_API ELU : detail::WithOptions<elu, EluOptions> {
  using WithOptions::WithOptions;
};
struct WICK_API GELU : detail::WithOptions<gelu, GeluOptions> {
  using WithOptions::WithOptions;
};
struct WICK_API Hardshrink : detail::WithOptions<hardshrink, ShrinkOptions> {
  using WithOptions::WithOptions;
};
struct WICK_API Hardtanh : detail::WithOptions<hardtanh, HardtanhOptions> {
  using WithOptions::WithOptions;
};
struct WICK_API LeakyReLU : detail::WithOptions<leaky_relu, LeakyReluOptions> {
  using WithOptions::WithOptions;
};
struct WICK_API Softplus : detail::WithOptions<softplus, SoftplusOptions> {
  using WithOptions::WithOptions;
};
struct WICK_API Softshrink : detail::WithOptions<softshrink, ShrinkOptions> {
  using WithOptions::WithOptions;
};

struct WICK_API GLU : detail::WithArgument<glu, std::int64_t> {
  explicit GLU(std::int64_t dim = -1) : WithArgument(dim) {}
};

class WICK_API Softmax : public Layer {
 public:
  explicit Softmax(std::int64_t dim) : dim_(dim) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return softmax(x, dim_); }

 private:
  std::int64_t dim_;
};

class WICK_API LogSoftmax : public Layer {
 public:
  explicit LogSoftmax(std::int64_t dim) : dim_(dim) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return log_softmax(x, dim_); }

 private:
  std::int64_t dim_;
};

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
  /// 1, or one for each channel.
  std::int64_t num_parameters = 1;
  double init = 0.25;
  std::optional<Device> device = {};
  DType dtype = DType::Float32;
};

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

}  // namespace wick::nn
