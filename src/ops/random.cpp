#include <cmath>
#include <numbers>

#include "autograd/history.hpp"
#include "ops/op.hpp"
#include "tensor/generator.hpp"

namespace wick {
namespace {

using kernel::Random;

/// Fills `x` in logical order, so that its strides do not change what is drawn.
Tensor draw(const Tensor& x, Random random, const std::optional<Generator>& generator) {
  check_writable(x);
  const bool direct = !autograd::tracks_write(x, {}) && x.is_contiguous();
  const Tensor values = direct ? x : allocate(x.shape(), x.dtype(), x.device());
  const Tensor flat = random.kind <= Random::Kind::Normal ? real_run(values) : values;
  const Claim claim = claim_blocks_on(
      x.device(), generator, ceil_div(flat.numel(), random.draws_wide(flat.dtype()) ? 2 : 4));
  random.seed = claim.state.seed;
  random.offset = claim.state.offset;
  launch(random, {flat}, {claim.start});
  return direct ? x : copy_(x, values);
}

void check_inexact(const Tensor& x) {
  if (!is_inexact(x.dtype()))
    fail(ErrorKind::DType, "{} cannot hold these draws: use a floating dtype, or randint",
         x.dtype());
}

void check_probability(double p) {
  if (!(p >= 0 && p <= 1)) fail(ErrorKind::Value, "a probability must be from 0 to 1, not {}", p);
}

void check_holds_integers(DType dtype, int64_t low, int64_t last) {
  bool holds = !is_complex(dtype);
  if (is_floating_point(dtype)) {
    const int64_t exact = int64_t{1} << significand_bits(dtype);
    holds = low >= -exact && last <= exact;
  } else if (dtype == DType::Bool || dtype == DType::UInt8) {
    holds = low >= 0 && last <= (dtype == DType::Bool ? 1 : 255);
  }
  if (!holds) fail(ErrorKind::Value, "{} cannot hold each integer from {} to {}", dtype, low, last);
  check_fits(low, dtype);
  check_fits(last, dtype);
}

Tensor draw_integers(const Tensor& x, int64_t low, int64_t high, const RandomOptions& options) {
  if (low >= high)
    fail(ErrorKind::Value, "low must be below high, but they are {} and {}", low, high);
  check_holds_integers(x.dtype(), low, high - 1);
  return draw(x, {Random::Kind::Integer, low, high}, options.generator)
      .requires_grad_(options.requires_grad);
}

Tensor unset(const Shape& shape, const RandomOptions& options, DType fallback) {
  return empty(shape, {options.dtype.value_or(fallback), options.device});
}

Tensor unset_like(const Tensor& x, const RandomOptions& options) {
  return empty_like(x, {options.dtype, options.device});
}

/// Undefined if nothing is dropped.
Tensor dropout_factors(const Tensor& x, const DropoutOptions& options) {
  check_probability(options.p);
  if (!options.training || options.p == 0) return {};
  check_floating(x, "the input");
  const double kept = 1 - options.p;
  return draw(empty_like(x), {Random::Kind::Bernoulli, kept, kept > 0 ? 1 / kept : 0.0},
              options.generator);
}

}  // namespace

Tensor uniform_(const Tensor& x, const UniformOptions& options) {
  const Op op("uniform_");
  check_inexact(x);
  if (!(options.from <= options.to) || !std::isfinite(options.to - options.from)) {
    fail(ErrorKind::Value, "from {} to {} is not a finite range", options.from, options.to);
  }
  for (const double value : {options.from, options.to, options.to - options.from})
    check_fits(value, x.dtype());
  return draw(x, {Random::Kind::Uniform, options.from, options.to}, options.generator);
}

Tensor normal_(const Tensor& x, const NormalOptions& options) {
  const Op op("normal_");
  check_inexact(x);
  if (!(options.std >= 0)) fail(ErrorKind::Value, "the deviation cannot be {}", options.std);
  const double deviation = is_complex(x.dtype()) ? options.std / std::numbers::sqrt2 : options.std;
  return draw(x, {Random::Kind::Normal, options.mean, deviation}, options.generator);
}

Tensor bernoulli_(const Tensor& x, const BernoulliOptions& options) {
  const Op op("bernoulli_");
  check_probability(options.p);
  return draw(x, {Random::Kind::Bernoulli, options.p, 1.0}, options.generator);
}

Tensor rand(const Shape& shape, const RandomOptions& options) {
  const Creation op("rand");
  return uniform_(unset(shape, options, DType::Float32), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randn(const Shape& shape, const RandomOptions& options) {
  const Creation op("randn");
  return normal_(unset(shape, options, DType::Float32), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randint(int64_t low, int64_t high, const Shape& shape, const RandomOptions& options) {
  const Creation op("randint");
  return draw_integers(unset(shape, options, DType::Int64), low, high, options);
}

Tensor randperm(int64_t n, const RandomOptions& options) {
  const Creation op("randperm");
  const Tensor y = unset({n}, options, DType::Int64);
  if (n > 0) check_holds_integers(y.dtype(), 0, n - 1);
  return draw(y, {Random::Kind::Permutation}, options.generator)
      .requires_grad_(options.requires_grad);
}

Tensor rand_like(const Tensor& x, const RandomOptions& options) {
  const Op op("rand_like");
  return uniform_(unset_like(x, options), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randn_like(const Tensor& x, const RandomOptions& options) {
  const Op op("randn_like");
  return normal_(unset_like(x, options), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randint_like(const Tensor& x, int64_t low, int64_t high, const RandomOptions& options) {
  const Op op("randint_like");
  return draw_integers(unset_like(x, options), low, high, options);
}

Tensor dropout(const Tensor& x, const DropoutOptions& options) {
  const Op op("dropout");
  const Tensor factors = dropout_factors(x, options);
  return factors.defined() ? x * factors : handle_of(impl(x));
}

Tensor dropout_(const Tensor& x, const DropoutOptions& options) {
  const Op op("dropout_");
  const Tensor factors = dropout_factors(x, options);
  return factors.defined() ? mul_(x, factors) : handle_of(impl(x));
}

}  // namespace wick
