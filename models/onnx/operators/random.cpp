// Operators that draw random numbers. No two engines draw alike from a node's `seed`, and some
// exporters write 0 there for "unseeded". So the draws come from Wick's default generator.
#include <random>

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx {
namespace {

Tensor unset(const Call& c) {
  if (!c.has(0))
    return empty(c.attribute<Shape>("shape"), {c.dtype("dtype", DType::Float32), Device::cpu()});
  return empty_like(c[0], {c.dtype("dtype", c[0].dtype())});
}

Tensor draw_normal(const Call& c) {
  return normal_(unset(c), {c.real("mean", 0), c.real("scale", 1)});
}

Tensor draw_uniform(const Call& c) {
  return uniform_(unset(c), {c.real("low", 0), c.real("high", 1)});
}

Tensor draw_bernoulli(const Call& c) {
  return bernoulli(c[0].detach()).to(c.dtype("dtype", c[0].dtype()));
}

Tensor draw_classes(const Call& c) {
  check_rank(c[0], 2, 2, "the logits");
  const int64_t count = positive(c.integer("sample_size", 1), "sample_size");
  return multinomial(softmax(c.widened()[0].detach(), 1), count, {.replacement = true})
      .to(c.dtype("dtype", DType::Int32));
}

/// ONNX's tests fix the mask of a seeded Dropout. It comes from NumPy's `RandomState`, which makes
/// each double from 27 and 26 bits of the Mersenne Twister.
Tensor seeded_draws(const Shape& shape, int64_t seed) {
  const Tensor draws = empty(shape, {DType::Float64, Device::cpu()});
  std::mt19937 twister(static_cast<std::uint32_t>(seed));
  for (double& draw : std::span(draws.data_ptr<double>(), draws.numel())) {
    const auto high = static_cast<double>(twister() >> 5U);
    draw = (high * 0x1p26 + static_cast<double>(twister() >> 6U)) * 0x1p-53;
  }
  return draws;
}

Values drop(const Call& c) {
  const Tensor& x = c.given(0);
  const double ratio = c.has(1) ? c.scalar(1).real() : 0.5;
  if (c.integer_or(2, 0) == 0 || ratio == 0)
    return {x, c.outputs() > 1 ? ones_like(x, {DType::Bool}) : Tensor()};
  if (!c.is_training() && !c.is_graph_input(2)) {
    fail(ErrorKind::Value,
         "the model was exported in training mode, so this would drop values at random: export it "
         "in eval mode, or call train() to train it");
  }
  if (!(ratio > 0 && ratio < 1)) fail(ErrorKind::Value, "the ratio {} is not in [0, 1)", ratio);
  // A seed would repeat the mask at each step of training.
  const bool repeats = c.has_attribute("seed") && !c.is_training();
  const Tensor factors =
      repeats ? (seeded_draws(x.shape(), c.integer("seed", 0)) >= ratio).to(x.device(), x.dtype()) /
                    (1 - ratio)
              : dropout(ones_like(x), {ratio});
  return {x * factors, factors != 0};
}

}  // namespace

Operators random_operators() {
  return {
      {"RandomNormal", 0, "dtype mean scale seed shape", draw_normal},
      {"RandomNormalLike", 1, "dtype mean scale seed", draw_normal},
      {"RandomUniform", 0, "dtype high low seed shape", draw_uniform},
      {"RandomUniformLike", 1, "dtype high low seed", draw_uniform},
      {"Bernoulli", 1, "dtype seed", draw_bernoulli},
      {"Multinomial", 1, "dtype sample_size seed", draw_classes},
      {"Dropout", 3, "seed", drop},
  };
}

}  // namespace wick::onnx
