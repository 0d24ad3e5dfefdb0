#include <wick/nn/init.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "ops/op.hpp"

namespace wick::nn::init {
namespace {

/// Labels an initialiser's errors with its name, and disables gradient recording.
class Initialiser {
 public:
  explicit Initialiser(const char* name) : op_(name) {}

 private:
  Op op_;
  NoGrad no_grad_;
};

void check_is_weight(const Tensor& x) {
  if (x.dim() < 2)
    fail(ErrorKind::Shape, "a weight has two or more dimensions, unlike {}", x.shape());
}

/// Returns the fan-in or fan-out. An empty tensor gives 1, so that callers never divide by zero.
double fan_of(const Tensor& x, FanMode mode) {
  check_is_weight(x);
  return x.numel() == 0 ? 1
                        : static_cast<double>(x.numel()) /
                              static_cast<double>(x.size(mode == FanMode::FanIn ? 0 : 1));
}

double xavier_deviation(const Tensor& x, double gain) {
  return gain * std::sqrt(2 / (fan_of(x, FanMode::FanIn) + fan_of(x, FanMode::FanOut)));
}

double kaiming_deviation(const Tensor& x, const KaimingOptions& options) {
  return calculate_gain(options.nonlinearity, options.a) / std::sqrt(fan_of(x, options.mode));
}

Tensor uniform_with(const Tensor& x, double deviation, const std::optional<Generator>& generator) {
  const double bound = std::numbers::sqrt3 * deviation;
  return wick::uniform_(x, {-bound, bound, generator});
}

/// Recursive block Gram-Schmidt on the rows, so that most of the work is in large matrix products.
void orthonormalize(const Tensor& rows) {
  const int64_t half = rows.size(0) / 2;
  if (half == 0) {
    div_(rows, sqrt(sum(rows * rows)));
    return;
  }
  const Tensor first = narrow(rows, 0, 0, half);
  const Tensor second = narrow(rows, 0, half, rows.size(0) - half);
  orthonormalize(first);
  sub_(second, matmul(matmul(second, t(first)), first));
  orthonormalize(second);
}

}  // namespace

double calculate_gain(Nonlinearity nonlinearity, double param) {
  const Op op("calculate_gain");
  switch (nonlinearity) {
    case Nonlinearity::Linear:
    case Nonlinearity::Sigmoid: return 1;
    case Nonlinearity::Tanh: return 5.0 / 3;
    case Nonlinearity::ReLU: return std::numbers::sqrt2;
    case Nonlinearity::LeakyReLU: return std::sqrt(2 / (1 + param * param));
    case Nonlinearity::SELU: return 0.75;
  }
  fail(ErrorKind::Value, "{} is not the code of a nonlinearity", static_cast<int>(nonlinearity));
}

Tensor uniform_(const Tensor& x, const UniformOptions& options) {
  const Initialiser op("uniform_");
  return wick::uniform_(x, {options.a, options.b, options.generator});
}

Tensor normal_(const Tensor& x, const NormalOptions& options) {
  const Initialiser op("normal_");
  return wick::normal_(x, {options.mean, options.std, options.generator});
}

Tensor trunc_normal_(const Tensor& x, const TruncNormalOptions& options) {
  const Initialiser op("trunc_normal_");
  check_floating(x, "the tensor");
  const double scale = options.std * std::numbers::sqrt2;
  const double low = std::erf((options.a - options.mean) / scale);
  const double high = std::erf((options.b - options.mean) / scale);
  if (!(options.std > 0 && low < high)) {
    fail(ErrorKind::Value, "with a mean of {} and a deviation of {}, no draw falls from {} to {}",
         options.mean, options.std, options.a, options.b);
  }
  // Inverse-CDF sampling in float32 would quantise the tails coarsely, so it uses float64.
  const Tensor shares = wick::uniform_(empty(x.shape(), {DType::Float64, x.device()}),
                                       {low, high, options.generator});
  return copy_(x, clamp(erfinv(shares) * scale + options.mean, options.a, options.b));
}

Tensor constant_(const Tensor& x, Scalar value) {
  const Initialiser op("constant_");
  return fill_(x, value);
}

Tensor ones_(const Tensor& x) { return constant_(x, 1); }
Tensor zeros_(const Tensor& x) { return constant_(x, 0); }

Tensor eye_(const Tensor& x) {
  const Initialiser op("eye_");
  if (x.dim() != 2) fail(ErrorKind::Shape, "the tensor must be a matrix, not {}", x.shape());
  return copy_(x, eye(x.size(0), x.size(1), {x.dtype(), x.device()}));
}

Tensor dirac_(const Tensor& x, const DiracOptions& options) {
  const Initialiser op("dirac_");
  if (x.dim() < 3 || x.dim() > 5)
    fail(ErrorKind::Shape, "a convolution's weight has 3 to 5 dimensions, unlike {}", x.shape());
  if (options.groups < 1 || x.size(0) % options.groups != 0) {
    fail(ErrorKind::Value, "{} channels cannot form {} equal groups", x.size(0), options.groups);
  }
  if (x.numel() == 0) return x;
  Tensor centres = zero_(x);
  while (centres.dim() > 2) centres = select(centres, 2, centres.size(2) / 2);
  for (const Tensor& group : chunk(centres, options.groups)) eye_(group);
  return x;
}

Tensor xavier_uniform_(const Tensor& x, const GainOptions& options) {
  const Initialiser op("xavier_uniform_");
  return uniform_with(x, xavier_deviation(x, options.gain), options.generator);
}

Tensor xavier_normal_(const Tensor& x, const GainOptions& options) {
  const Initialiser op("xavier_normal_");
  return wick::normal_(x, {0, xavier_deviation(x, options.gain), options.generator});
}

Tensor kaiming_uniform_(const Tensor& x, const KaimingOptions& options) {
  const Initialiser op("kaiming_uniform_");
  return uniform_with(x, kaiming_deviation(x, options), options.generator);
}

Tensor kaiming_normal_(const Tensor& x, const KaimingOptions& options) {
  const Initialiser op("kaiming_normal_");
  return wick::normal_(x, {0, kaiming_deviation(x, options), options.generator});
}

Tensor orthogonal_(const Tensor& x, const GainOptions& options) {
  const Initialiser op("orthogonal_");
  check_floating(x, "the tensor");
  check_is_weight(x);
  if (x.numel() == 0) return x;
  const int64_t rows = x.size(0);
  const int64_t columns = x.numel() / rows;
  const Tensor basis = randn({std::min(rows, columns), std::max(rows, columns)},
                             {options.generator, DType::Float64, x.device()});
  // The second pass restores the orthogonality that rounding lost in the first.
  orthonormalize(basis);
  orthonormalize(basis);
  return copy_(x, reshape(rows > columns ? t(basis) : basis, x.shape()) * options.gain);
}

}  // namespace wick::nn::init
