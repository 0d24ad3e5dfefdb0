#include <cmath>
#include <limits>
#include <numbers>

#include "autograd/history.hpp"
#include "ops/positions.hpp"
#include "ops/require.hpp"
#include "ops/special.hpp"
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

/// Draws one value for each parameter, in logical order.
Tensor draw_each(const Tensor& parameters, Random random, const DrawOptions& options) {
  Tensor y = allocate(parameters.shape(), parameters.dtype(), parameters.device());
  const Claim claim = claim_blocks_on(y.device(), options.generator, y.numel());
  random.seed = claim.state.seed;
  random.offset = claim.state.offset;
  launch(random, {y}, {claim.start, contiguous(detach(parameters))});
  return y;
}

void check_above_zero(double value, const char* name) {
  if (!(value > 0)) fail(ErrorKind::Value, "{} must be positive, not {}", name, value);
}

/// Uniform draws for a floating `x`, in the precision in which they are then transformed.
Tensor unit_draws_for(const Tensor& x, const std::optional<Generator>& generator) {
  check_floating(x, "the tensor");
  return rand(x.shape(), {generator, accumulator_dtype(x.dtype()), x.device()});
}

void check_inexact(const Tensor& x) {
  if (!is_inexact(x.dtype()))
    fail(ErrorKind::DType, "{} cannot hold these draws: use a floating dtype, or randint",
         x.dtype());
}

void check_holds_integers(DType dtype, int64_t low, int64_t last) {
  bool holds = !is_complex(dtype);
  if (is_floating_point(dtype)) {
    const int64_t exact = int64_t{1} << significand_bits(dtype);
    holds = low >= -exact && last <= exact;
  } else if (dtype == DType::Bool || is_unsigned(dtype)) {
    holds = low >= 0 && (dtype == DType::UInt64 || last <= integer_limit(dtype, true));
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

Tensor uninitialized(const Shape& shape, const RandomOptions& options, DType fallback) {
  return empty(shape, {options.dtype.value_or(fallback), options.device});
}

Tensor uninitialized_like(const Tensor& x, const RandomOptions& options) {
  return empty_like(x, {options.dtype, options.device});
}

/// Draws the scaled dropout mask, which is undefined if nothing is dropped. `axes` is the number of
/// spatial dimensions, over which one draw covers a whole channel, or 0 for elementwise dropout.
Tensor dropout_factors(const Tensor& x, int64_t axes, const DropoutOptions& options) {
  check_probability(options.p, "a probability");
  if (axes > 0 && x.dim() < 2)
    fail(ErrorKind::Shape, "the input must have channels, but is {}", x.shape());
  if (!options.training || options.p == 0) return {};
  check_floating(x, "the input");
  // As in PyTorch, `dropout2d` treats an input of any rank as batched.
  const int64_t drawn = axes == 2 || x.dim() == axes + 2 ? 2 : 1;
  Shape shape = x.shape();
  std::fill(shape.begin() + std::min(drawn, x.dim()), shape.end(), 1);
  const double kept = 1 - options.p;
  return draw(axes == 0 ? empty_like(x) : empty(shape, {x.dtype(), x.device()}),
              {Random::Kind::Bernoulli, kept, kept > 0 ? 1 / kept : 0.0}, options.generator);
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
  check_probability(options.p, "a probability");
  return draw(x, {Random::Kind::Bernoulli, options.p, 1.0}, options.generator);
}

Tensor rand(const Shape& shape, const RandomOptions& options) {
  const Creation op("rand");
  return uniform_(uninitialized(shape, options, DType::Float32), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randn(const Shape& shape, const RandomOptions& options) {
  const Creation op("randn");
  return normal_(uninitialized(shape, options, DType::Float32), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randint(int64_t low, int64_t high, const Shape& shape, const RandomOptions& options) {
  const Creation op("randint");
  return draw_integers(uninitialized(shape, options, DType::Int64), low, high, options);
}

Tensor randperm(int64_t n, const RandomOptions& options) {
  const Creation op("randperm");
  const Tensor y = uninitialized({n}, options, DType::Int64);
  if (n > 0) check_holds_integers(y.dtype(), 0, n - 1);
  return draw(y, {Random::Kind::Permutation}, options.generator)
      .requires_grad_(options.requires_grad);
}

Tensor rand_like(const Tensor& x, const RandomOptions& options) {
  const Op op("rand_like");
  return uniform_(uninitialized_like(x, options), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randn_like(const Tensor& x, const RandomOptions& options) {
  const Op op("randn_like");
  return normal_(uninitialized_like(x, options), {.generator = options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor randint_like(const Tensor& x, int64_t low, int64_t high, const RandomOptions& options) {
  const Op op("randint_like");
  return draw_integers(uninitialized_like(x, options), low, high, options);
}

Tensor exponential_(const Tensor& x, const ExponentialOptions& options) {
  const Op op("exponential_");
  check_above_zero(options.lambd, "lambd");
  return copy_(x, div_(log1p_(neg_(unit_draws_for(x, options.generator))), -options.lambd));
}

Tensor cauchy_(const Tensor& x, const CauchyOptions& options) {
  const Op op("cauchy_");
  check_above_zero(options.sigma, "sigma");
  const Tensor angles = mul_(sub_(unit_draws_for(x, options.generator), 0.5), std::numbers::pi);
  return copy_(x, add_(mul_(tan_(angles), options.sigma), options.median));
}

Tensor geometric_(const Tensor& x, double p, const DrawOptions& options) {
  const Op op("geometric_");
  if (is_complex(x.dtype()) || x.dtype() == DType::Bool)
    fail(ErrorKind::DType, "{} cannot hold numbers of trials", x.dtype());
  if (!(p > 0 && p < 1)) fail(ErrorKind::Value, "p must be above 0 and below 1, not {}", p);
  const Tensor times = exponential_(empty(x.shape(), {DType::Float64, x.device()}),
                                    {-std::log1p(-p), options.generator});
  const Tensor trials = add_(floor_(times), 1);
  if (is_floating_point(x.dtype())) return copy_(x, trials);
  // A count that the dtype cannot hold saturates. For 64 bits, this is the last double that fits.
  const double most = element_size(x.dtype()) == 8
                          ? 0x1.fffffffffffffp62
                          : static_cast<double>(integer_limit(x.dtype(), true));
  return copy_(x, clamp_max_(trials, most));
}

Tensor log_normal_(const Tensor& x, const LogNormalOptions& options) {
  const Op op("log_normal_");
  check_floating(x, "the tensor");
  check_above_zero(options.std, "std");
  const RandomOptions wide{options.generator, accumulator_dtype(x.dtype()), x.device()};
  return copy_(x, exp_(normal(options.mean, options.std, x.shape(), wide)));
}

Tensor poisson(const Tensor& rates, const DrawOptions& options) {
  const Op op("poisson");
  check_floating(rates, "the rates");
  require_all(rates >= 0, "a rate is negative or NaN");
  Tensor y = draw_each(rates, {Random::Kind::Poisson}, options);
  record_constant(y, rates);
  return y;
}

Tensor standard_gamma(const Tensor& concentration, const DrawOptions& options) {
  const Op op("standard_gamma");
  check_floating(concentration, "the concentrations");
  require_all(concentration > 0, "a concentration must be positive");
  // A small concentration gives samples that would round to 0, which has no logarithm.
  Tensor y =
      draw_each(concentration, {Random::Kind::Gamma, least_normal(concentration.dtype())}, options);
  record(y, {concentration}, save(concentration, y),
         [](const Tensor& grad, const Tensor& concentration, const Tensor& y) {
           return grad * gamma_quantile_slope(concentration, y);
         });
  return y;
}

Tensor bernoulli(const Tensor& probabilities, const DrawOptions& options) {
  const Op op("bernoulli");
  check_floating(probabilities, "the probabilities");
  require_all(is_probability(probabilities), "a probability must be from 0 to 1");
  const Tensor draws =
      rand_like(probabilities, {options.generator, accumulator_dtype(probabilities.dtype())});
  return to(draws < widened(probabilities), probabilities.dtype());
}

Tensor normal(const Operand& mean, const Operand& std, const DrawOptions& options) {
  const Op op("normal");
  const NoGrad no_grad;
  if (std.tensor() != nullptr) {
    if (is_complex(std.tensor()->dtype()))
      fail(ErrorKind::DType, "the deviation cannot be complex");
    require_all(*std.tensor() >= 0, "a deviation cannot be negative");
  } else if (!(std.scalar().real() >= 0) || std.scalar().imag() != 0) {
    fail(ErrorKind::Value, "the deviation cannot be {}", std.scalar());
  }
  // The sum only provides the shape, dtype and device that the two operands give together.
  const Tensor draws = normal_(add(mean, std), {.generator = options.generator});
  return add_(mul_(draws, std), mean);
}

Tensor normal(double mean, double std, const Shape& shape, const RandomOptions& options) {
  const Creation op("normal");
  return normal_(uninitialized(shape, options, DType::Float32), {mean, std, options.generator})
      .requires_grad_(options.requires_grad);
}

Tensor multinomial(const Tensor& weights, int64_t num_samples, const MultinomialOptions& options) {
  const Op op("multinomial");
  check_floating(weights, "the weights");
  if (weights.dim() < 1 || weights.dim() > 2 || weights.size(-1) == 0) {
    fail(ErrorKind::Shape, "the weights must be a vector or a matrix with some in each row, not {}",
         weights.shape());
  }
  if (num_samples < 1 || (!options.replacement && num_samples > weights.size(-1))) {
    fail(ErrorKind::Value, "cannot draw {} of {} {} replacement", num_samples, weights.size(-1),
         options.replacement ? "with" : "without");
  }
  const Tensor wide = to(detach(weights), DType::Float64);
  const Tensor ends = cumsum(wide, -1);
  const Tensor totals = narrow(ends, -1, -1, 1);
  require_all(logical_and(wide >= 0, isfinite(totals)), "a weight is negative, infinite or NaN");
  require_all(totals > 0, "a row's weights add up to 0");
  if (options.replacement || num_samples == 1) {
    Shape shape = weights.shape();
    shape.back() = num_samples;
    const Tensor draws = rand(shape, {options.generator, DType::Float64, weights.device()});
    // A GPU reports bad weights later, so until then the clamp keeps the indices in range.
    return clamp_max(searchsorted(ends, draws * totals, {.right = true}), weights.size(-1) - 1);
  }
  // This is the exponential race, which equals Gumbel top-k: each position draws an exponential
  // time with its weight as the rate, and the earliest ones are taken.
  const Tensor times = exponential_(empty_like(wide), {.generator = options.generator});
  return topk(wide / clamp_min(times, std::numeric_limits<double>::min()), num_samples).indices;
}

Tensor alpha_dropout(const Tensor& x, const AlphaDropoutOptions& options) {
  const Op op("alpha_dropout");
  const double p = options.p;
  check_probability(p, "a probability");
  if (!options.training || p == 0) return handle_of(impl(x));
  check_floating(x, "the input");
  if (p == 1) return x * 0;
  // A dropped element takes SELU's lowest value. An affine map then restores the two moments.
  constexpr double kDepth = kernel::kSeluScale * kernel::kSeluAlpha;
  const double scale = 1 / std::sqrt((kDepth * kDepth * p + 1) * (1 - p));
  const Tensor kept = bernoulli_(empty_like(x, {DType::Bool}), {1 - p, options.generator});
  return to(add_(where(kept, widened(x), -kDepth) * scale, scale * kDepth * p), x.dtype());
}

Tensor alpha_dropout_(const Tensor& x, const AlphaDropoutOptions& options) {
  const Op op("alpha_dropout_");
  const Tensor y = alpha_dropout(x, options);
  return options.training && options.p > 0 ? overwrite(x, y) : y;
}

Tensor rrelu(const Tensor& x, const RreluOptions& options) {
  const Op op("rrelu");
  check_floating(x, "the input");
  if (!(options.lower <= options.upper) || !std::isfinite(options.upper - options.lower)) {
    fail(ErrorKind::Value, "lower and upper must be finite and in order, but are {} and {}",
         options.lower, options.upper);
  }
  if (!options.training) return leaky_relu(x, {(options.lower + options.upper) / 2});
  const Tensor slopes = uniform_(empty_like(x), {options.lower, options.upper, options.generator});
  return x * where(x <= 0, slopes, 1);
}

Tensor rrelu_(const Tensor& x, const RreluOptions& options) {
  const Op op("rrelu_");
  return overwrite(x, rrelu(before_overwrite(x), options));
}

#define WICK_DROPOUT(name, axes)                                      \
  Tensor name(const Tensor& x, const DropoutOptions& options) {       \
    const Op op(#name);                                               \
    const Tensor factors = dropout_factors(x, axes, options);         \
    return factors.defined() ? x * factors : handle_of(impl(x));      \
  }                                                                   \
  Tensor name##_(const Tensor& x, const DropoutOptions& options) {    \
    const Op op(#name "_");                                           \
    const Tensor factors = dropout_factors(x, axes, options);         \
    return factors.defined() ? mul_(x, factors) : handle_of(impl(x)); \
  }

WICK_DROPOUT(dropout, 0)
WICK_DROPOUT(dropout1d, 1)
WICK_DROPOUT(dropout2d, 2)
WICK_DROPOUT(dropout3d, 3)

}  // namespace wick
