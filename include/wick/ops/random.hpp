// Random numbers
#pragma once

#include <wick/generator.hpp>
#include <wick/tensor.hpp>

namespace wick {

struct RandomOptions {
  std::optional<Generator> generator = {};
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

struct UniformOptions {
  /// The lower bound.
  double from = 0;
  /// The upper bound.
  double to = 1;
  std::optional<Generator> generator = {};
};

struct NormalOptions {
  double mean = 0;
  double std = 1;
  std::optional<Generator> generator = {};
};

struct BernoulliOptions {
  /// The probability of a 1.
  double p = 0.5;
  std::optional<Generator> generator = {};
};

struct DrawOptions {
  std::optional<Generator> generator = {};
};

struct ExponentialOptions {
  /// The rate: one over the mean.
  double lambd = 1;
  std::optional<Generator> generator = {};
};

struct MultinomialOptions {
  /// Whether a category may be drawn more than once.
  bool replacement = false;
  std::optional<Generator> generator = {};
};

struct DropoutOptions {
  /// The probability of dropping each element or channel.
  double p = 0.5;
  /// If it is false, the input is returned as it is.
  bool training = true;
  std::optional<Generator> generator = {};
};

struct CauchyOptions {
  /// The middle of the distribution.
  double median = 0;
  /// Half the distance between the quartiles.
  double sigma = 1;
  std::optional<Generator> generator = {};
};

struct LogNormalOptions {
  /// The mean of the logarithms.
  double mean = 1;
  /// The standard deviation of the logarithms.
  double std = 2;
  std::optional<Generator> generator = {};
};

struct AlphaDropoutOptions {
  /// The probability of dropping each element or channel.
  double p = 0.5;
  /// If it is false, the input is returned as it is.
  bool training = false;
  std::optional<Generator> generator = {};
};

struct RreluOptions {
  /// The least slope.
  double lower = 1.0 / 8;
  /// The largest slope.
  double upper = 1.0 / 3;
  /// Whether the slopes are random.
  bool training = false;
  std::optional<Generator> generator = {};
};

/// Samples from the uniform distribution on [0, 1).
WICK_OP(rand, keep) Tensor rand(const Shape& shape, const RandomOptions& options = {});

/// Samples from the standard normal distribution.
WICK_OP(randn, keep) Tensor randn(const Shape& shape, const RandomOptions& options = {});

/// Uniform integers from [low, high), as int64 by default.
WICK_OP(randint, keep)
Tensor randint(std::int64_t low, std::int64_t high, const Shape& shape,
               const RandomOptions& options = {});

/// A random permutation of the integers in [0, n), as int64 by default.
WICK_OP(randperm, keep) Tensor randperm(std::int64_t n, const RandomOptions& options = {});

/// `rand` with the shape and stride order of `x`.
WICK_OP(rand_like, keep) Tensor rand_like(const Tensor& x, const RandomOptions& options = {});

/// `randn` with the shape and stride order of `x`.
WICK_OP(randn_like, keep) Tensor randn_like(const Tensor& x, const RandomOptions& options = {});

/// `randint` with the shape and stride order of `x`.
WICK_OP(randint_like, keep)
Tensor randint_like(const Tensor& x, std::int64_t low, std::int64_t high,
                    const RandomOptions& options = {});

/// Fills `x` with samples from the uniform distribution on [from, to).
WICK_IN_PLACE(uniform_) Tensor uniform_(const Tensor& x, const UniformOptions& options = {});

/// Fills `x` with samples from a normal distribution.
WICK_IN_PLACE(normal_) Tensor normal_(const Tensor& x, const NormalOptions& options = {});

/// Sets each element to 1 with probability `p`, and otherwise to 0.
WICK_IN_PLACE(bernoulli_) Tensor bernoulli_(const Tensor& x, const BernoulliOptions& options = {});

/// Fills `x` with samples from an exponential distribution.
WICK_IN_PLACE(exponential_)
Tensor exponential_(const Tensor& x, const ExponentialOptions& options = {});

/// Bernoulli samples: each element is 1 with its given probability, and otherwise 0.
WICK_OP(bernoulli, keep)
Tensor bernoulli(const Tensor& probabilities, const DrawOptions& options = {});

/// A normal sample for each mean and standard deviation, which broadcast. It has no gradient.
WICK_OP(normal, keep)
Tensor normal(const Operand& mean, const Operand& std, const DrawOptions& options = {});

/// Samples from one normal distribution, with the given mean and standard deviation.
WICK_OP(normal_sized, keep)
Tensor normal(double mean, double std, const Shape& shape, const RandomOptions& options = {});

/// Samples indices in proportion to a vector of weights, or to each row of a matrix of weights.
WICK_OP(multinomial, keep)
Tensor multinomial(const Tensor& weights, std::int64_t num_samples,
                   const MultinomialOptions& options = {});

/// In training, zeroes each element with probability `p` and divides the others by 1 - p.
WICK_OP(dropout, keep) Tensor dropout(const Tensor& x, const DropoutOptions& options = {});
WICK_IN_PLACE(dropout_) Tensor dropout_(const Tensor& x, const DropoutOptions& options = {});

/// `dropout` of whole channels of [N, C, L] or [C, L].
WICK_OP(dropout1d, keep)
Tensor dropout1d(const Tensor& x, const DropoutOptions& options = {});
WICK_IN_PLACE(dropout1d_)
Tensor dropout1d_(const Tensor& x, const DropoutOptions& options = {});

/// `dropout` of whole channels of [N, C, H, W].
WICK_OP(dropout2d, keep)
Tensor dropout2d(const Tensor& x, const DropoutOptions& options = {});
WICK_IN_PLACE(dropout2d_)
Tensor dropout2d_(const Tensor& x, const DropoutOptions& options = {});

/// `dropout` of whole channels of [N, C, D, H, W] or [C, D, H, W].
WICK_OP(dropout3d, keep)
Tensor dropout3d(const Tensor& x, const DropoutOptions& options = {});
WICK_IN_PLACE(dropout3d_)
Tensor dropout3d_(const Tensor& x, const DropoutOptions& options = {});

/// Fills `x` with samples from a Cauchy distribution.
WICK_IN_PLACE(cauchy_) Tensor cauchy_(const Tensor& x, const CauchyOptions& options = {});

/// Fills `x` with the numbers of trials up to a first success, which has the probability `p`.
WICK_IN_PLACE(geometric_)
Tensor geometric_(const Tensor& x, double p, const DrawOptions& options = {});

/// Fills `x` with samples whose logarithms have a normal distribution.
WICK_IN_PLACE(log_normal_)
Tensor log_normal_(const Tensor& x, const LogNormalOptions& options = {});

/// A Poisson sample for each rate, in the dtype of the rates.
WICK_OP(poisson, keep) Tensor poisson(const Tensor& rates, const DrawOptions& options = {});

/// A sample of the gamma distribution of rate 1 for each concentration. Its gradient is that of
/// implicit reparameterisation.
WICK_OP(standard_gamma, keep)
Tensor standard_gamma(const Tensor& concentration, const DrawOptions& options = {});

/// The dropout for `selu`, which keeps a mean of 0 and a variance of 1.
WICK_OP(alpha_dropout, keep)
Tensor alpha_dropout(const Tensor& x, const AlphaDropoutOptions& options = {});
WICK_IN_PLACE(alpha_dropout_)
Tensor alpha_dropout_(const Tensor& x, const AlphaDropoutOptions& options = {});

/// `leaky_relu` with a random slope for each element in training, and otherwise their mean.
WICK_OP(rrelu, keep) Tensor rrelu(const Tensor& x, const RreluOptions& options = {});
WICK_IN_PLACE(rrelu_) Tensor rrelu_(const Tensor& x, const RreluOptions& options = {});

}  // namespace wick
