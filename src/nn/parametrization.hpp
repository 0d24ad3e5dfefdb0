#pragma once

#include <wick/nn/module.hpp>

#include <optional>

namespace wick::detail {

/// The weight norm or the spectral norm of one parameter. The layer's own member keeps the original
/// tensor, which for a weight norm is the direction.
struct Parametrization {
  [[nodiscard]] bool is_weight_norm() const { return magnitude.defined(); }
  /// The effective value. With `iterates`, a spectral norm first refines its singular vectors.
  [[nodiscard]] Tensor apply(const Tensor& original, bool iterates) const;

  std::string name;
  std::int64_t dim = 0;
  Tensor magnitude = {};
  /// A spectral norm's left and right singular vectors. A weight of one dimension needs none.
  Tensor u = {};
  Tensor v = {};
  std::int64_t iterations = 0;
  double eps = 0;
};

}  // namespace wick::detail

namespace wick::nn {

/// For the calls that rewrite a layer's weight. `name` is the layer's, and may end in a dot.
void check_not_parametrized(const Module& layer, std::string_view name);

/// If `state` has the keys of PyTorch's older `weight_norm` or `spectral_norm`, such as "weight_g",
/// for a parametrization among `own`, returns it with those renamed.
std::optional<StateDict> with_new_norm_keys(const StateDict& state, const StateDict& own);

}  // namespace wick::nn
