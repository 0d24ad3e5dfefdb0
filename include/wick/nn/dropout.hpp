// Dropout. It acts in training mode only. All but `AlphaDropout` scale the rest by `1 / (1 - p)`.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/random.hpp>

#include <optional>

namespace wick::nn {

struct DropoutOptions {
  /// The probability of dropping each element or channel.
  double p = 0.5;
  std::optional<Generator> generator = {};
};

class WICK_API DropoutBase : public Layer {
 public:
  [[nodiscard]] const DropoutOptions& options() const { return options_; }

 protected:
  explicit DropoutBase(DropoutOptions options);

 private:
  DropoutOptions options_;
};

}  // namespace wick::nn

namespace wick::detail {

template <auto Op>
class WICK_API Drops : public nn::DropoutBase {
 public:
  explicit Drops(const nn::DropoutOptions& options) : DropoutBase(options) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return Op(x, {options().p, training(), options().generator});
  }
};

}  // namespace wick::detail

namespace wick::nn {

/// Zeroes elements at random, in training mode.
struct WICK_API Dropout : detail::Drops<dropout> {
  explicit Dropout(const DropoutOptions& options = {}) : Drops(options) {}
  explicit Dropout(double p) : Drops({.p = p}) {}
};

/// Zeroes whole channels of [N, C, L] at random, in training mode.
struct WICK_API Dropout1d : detail::Drops<dropout1d> {
  explicit Dropout1d(const DropoutOptions& options = {}) : Drops(options) {}
  explicit Dropout1d(double p) : Drops({.p = p}) {}
};

/// Zeroes whole channels of [N, C, H, W] at random, in training mode.
struct WICK_API Dropout2d : detail::Drops<dropout2d> {
  explicit Dropout2d(const DropoutOptions& options = {}) : Drops(options) {}
  explicit Dropout2d(double p) : Drops({.p = p}) {}
};

/// Zeroes whole channels of [N, C, D, H, W] at random, in training mode.
struct WICK_API Dropout3d : detail::Drops<dropout3d> {
  explicit Dropout3d(const DropoutOptions& options = {}) : Drops(options) {}
  explicit Dropout3d(double p) : Drops({.p = p}) {}
};

/// The dropout for `SELU`, which keeps a mean of 0 and a variance of 1.
struct WICK_API AlphaDropout : detail::Drops<alpha_dropout> {
  explicit AlphaDropout(const DropoutOptions& options = {}) : Drops(options) {}
  explicit AlphaDropout(double p) : Drops({.p = p}) {}
};

}  // namespace wick::nn
