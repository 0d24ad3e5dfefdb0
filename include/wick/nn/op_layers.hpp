// Base classes for layers that only apply an op, one for each form of constructor.
#pragma once

#include <wick/nn/module.hpp>

#include <utility>

namespace wick::detail {

template <auto Op>
class WICK_API Plain : public nn::Layer {
 public:
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return Op(x); }
};

template <auto Op, class Options>
class WICK_API WithOptions : public nn::Layer {
 public:
  explicit WithOptions(Options options = {}) : options_(std::move(options)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return Op(x, options_); }
  [[nodiscard]] const Options& options() const { return options_; }

 private:
  Options options_;
};

template <auto Op, class Argument, class Base = nn::Layer>
class WICK_API WithArgument : public Base {
 public:
  explicit WithArgument(Argument argument) : argument_(std::move(argument)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override { return Op(x, argument_); }

 protected:
  Argument argument_;
};

/// This pointer type selects the real op from among its deleted overloads.
template <class Options, class Result = Tensor>
using KernelOp = Result (*)(const Tensor&, const Ints&, const Options&);

template <class Options, KernelOp<Options> Op, class Base = nn::Layer>
class WICK_API WithKernel : public Base {
 public:
  explicit WithKernel(Ints kernel_size, Options options = {})
      : kernel_size_(std::move(kernel_size)), options_(std::move(options)) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return Op(x, kernel_size_, options_);
  }

 protected:
  friend struct Fusion;

  Ints kernel_size_;
  Options options_;
};

}  // namespace wick::detail
