// Dropout of elements, and of whole channels. It acts in training mode only.
#pragma once

#include <wick/generator.hpp>
#include <wick/nn/module.hpp>
#include <wick/ops/random.hpp>

#include <optional>

namespace wick::nn {

struct DropoutOptions {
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
  explicit Drops(const nn::DropoutOptions& options = {}) : DropoutBase(options) {}
  explicit Drops(double p) : DropoutBase(nn::DropoutOptions{p}) {}
  [[nodiscard]] Tensor forward(const Tensor& x) const override {
    return Op(x, {options().p, training(), options().generator});
  }
};

}  // namespace wick::detail

namespace wick::nn {

struct WICK_API Dropout : detail::Drops<dropout> {
  using Drops::Drops;
};
struct WICK_API Dropout1d : detail::Drops<dropout1d> {
  using Drops::Drops;
};
struct WICK_API Dropout2d : detail::Drops<dropout2d> {
  using Drops::Drops;
};
struct WICK_API Dropout3d : detail::Drops<dropout3d> {
  using Drops::Drops;
};

}  // namespace wick::nn
