#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

double epsilon(const Call& c) { return c.real("epsilon", 1e-5); }

Values by_batch(const Call& c) {
  BatchNormOptions options{.weight = c[1], .bias = c[2], .eps = epsilon(c)};
  if (!c.flag("training_mode")) return {batch_norm(c[0], c[3], c[4], options)};
  options.training = true;
  const Tensor y = batch_norm(c[0], {}, {}, options);
  const auto [variance, average] = var_mean(
      c.widened()[0].detach(), joined({{0}, range_of(2, y.dim())}), false, {.correction = 0});
  // The new statistics are only outputs. The model's own never change.
  const auto updated = [&](const Tensor& old, const Tensor& seen) {
    return lerp(seen, old.to(seen.dtype()), c.real("momentum", 0.9)).to(old.dtype());
  };
  return {y, updated(c[3], average), updated(c[4], variance)};
}

/// The scale and the bias may be of any shape that broadcasts.
Values layer_normalization(const Call& c) {
  const Tensor x = c[0];
  const Shape sizes = sizes_of(x, c.axis(-1), x.dim());
  const Tensor scale = c.optional(1);
  const Tensor bias = c.optional(2);
  const auto fits = [&](const Tensor& part) { return !part.defined() || part.shape() == sizes; };
  const bool fused = fits(scale) && fits(bias);
  Tensor y = layer_norm(x, sizes, {fused ? scale : Tensor(), fused ? bias : Tensor(), epsilon(c)});
  if (!fused && scale.defined()) y = y * scale;
  if (!fused && bias.defined()) y = y + bias;
  if (c.outputs() < 2) return {y};
  const auto [variance, average] =
      var_mean(x.to(DType::Float32), range_of(c.axis(-1), x.dim()), true, {.correction = 0});
  return {y, average, rsqrt(variance + epsilon(c))};
}

Tensor by_root_mean_square(const Call& c) {
  const Shape sizes = sizes_of(c[0], c.axis(-1), c[0].dim());
  if (c[1].shape() == sizes) return rms_norm(c[0], sizes, {c[1], epsilon(c)});
  return rms_norm(c[0], sizes, {.eps = epsilon(c)}) * c[1];
}

Tensor by_group(const Call& c) {
  const int64_t groups = positive(c.attribute<int64_t>("num_groups"), "num_groups");
  return group_norm(c[0], groups, {c[1], c[2], epsilon(c)});
}

Tensor by_instance(const Call& c) {
  return group_norm(c[0], c[0].size(1), {c[1], c[2], epsilon(c)});
}

/// A row of zeros stays as it is.
Tensor lp_normalization(const Call& c) {
  const Tensor x = c[0];
  if (x.numel() == 0) return c[0];
  // Dividing by the largest element first keeps the squares from overflowing or vanishing.
  const Tensor largest = amax(abs(x.detach()), c.axis(-1), true);
  const Tensor scaled = x / where(logical_and(largest > 0, isfinite(largest)), largest, 1);
  const Tensor norm = vector_norm(scaled, static_cast<double>(c.integer("p", 2)), c.axis(-1), true);
  return scaled / where(norm == 0, 1, norm);
}

Tensor by_neighbours(const Call& c) {
  const int64_t size = positive(c.attribute<int64_t>("size"), "size");
  const Tensor squares = pad(square(c[0]).movedim(1, -1), {(size - 1) / 2, size / 2});
  const Tensor average = squares.unfold(-1, size, 1).mean(-1).movedim(-1, 1);
  return c[0] / pow(c.real("bias", 1) + c.real("alpha", 1e-4) * average, c.real("beta", 0.75));
}

Tensor by_moments(const Call& c) {
  const auto [deviation, average] =
      std_mean(c[0], c.list("axes", {0, 2, 3}), true, {.correction = 0});
  return (c[0] - average) / (deviation + c.real("epsilon", 1e-9));
}

}  // namespace

Operators normalization_operators() {
  return {
      {"BatchNormalization", 5, "epsilon momentum training_mode", by_batch},
      {"LayerNormalization", 3, "axis epsilon stash_type", layer_normalization},
      {"RMSNormalization", 2, "axis epsilon stash_type", by_root_mean_square},
      {"GroupNormalization", 3, "epsilon num_groups stash_type", by_group},
      {"InstanceNormalization", 3, "epsilon", by_instance},
      {"LpNormalization", 1, "axis p=1|2", in_float32<lp_normalization>},
      {"LRN", 1, "alpha beta bias size", in_float32<by_neighbours>},
      {"MeanVarianceNormalization", 1, "axes epsilon", in_float32<by_moments>},
  };
}

}  // namespace wick::onnx
