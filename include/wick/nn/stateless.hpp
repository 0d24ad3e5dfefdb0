// The layers that have no parameters. Each applies the op of its name.
#pragma once

#include <wick/nn/module.hpp>
#include <wick/ops.hpp>

#include <cstdint>
#include <optional>
#include <utility>

namespace wick::nn {

class WICK_API Identity : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return x; }
};

class WICK_API ReLU : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return relu(x); }
};

class WICK_API SiLU : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return silu(x); }
};

class WICK_API Tanh : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return tanh(x); }
};

class WICK_API Sigmoid : public Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return sigmoid(x); }
};

class WICK_API GELU : public Layer {
 public:
  explicit GELU(GeluOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return gelu(x, options_); }
  [[nodiscard]] const GeluOptions& options() const { return options_; }

 private:
  GeluOptions options_;
};

class WICK_API LeakyReLU : public Layer {
 public:
  explicit LeakyReLU(LeakyReluOptions options = {}) : options_(options) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return leaky_relu(x, options_); }

 private:
  LeakyReluOptions options_;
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

class WICK_API Flatten : public Layer {
 public:
  explicit Flatten(std::int64_t start_dim = 1, std::int64_t end_dim = -1)
      : start_dim_(start_dim), end_dim_(end_dim) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return flatten(x, start_dim_, end_dim_);
  }

 private:
  std::int64_t start_dim_;
  std::int64_t end_dim_;
};

class WICK_API MaxPool2d : public Layer {
 public:
  explicit MaxPool2d(Ints kernel_size, MaxPoolOptions options = {})
      : kernel_size_(std::move(kernel_size)), options_(std::move(options)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return max_pool2d(x, kernel_size_, options_);
  }

 private:
  Ints kernel_size_;
  MaxPoolOptions options_;
};

class WICK_API AvgPool2d : public Layer {
 public:
  explicit AvgPool2d(Ints kernel_size, AvgPoolOptions options = {})
      : kernel_size_(std::move(kernel_size)), options_(std::move(options)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return avg_pool2d(x, kernel_size_, options_);
  }

 private:
  Ints kernel_size_;
  AvgPoolOptions options_;
};

class WICK_API AdaptiveAvgPool2d : public Layer {
 public:
  explicit AdaptiveAvgPool2d(Ints output_size) : output_size_(std::move(output_size)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return adaptive_avg_pool2d(x, output_size_);
  }

 private:
  Ints output_size_;
};

struct DropoutOptions {
  double p = 0.5;
  std::optional<Generator> generator = {};
};

class WICK_API Dropout : public Layer {
 public:
  explicit Dropout(DropoutOptions options = {}) : options_(std::move(options)) {}
  explicit Dropout(double p) : options_{p} {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return dropout(x, {options_.p, training(), options_.generator});
  }

 private:
  DropoutOptions options_;
};

}  // namespace wick::nn
