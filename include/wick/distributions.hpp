// Probability distributions, with the names and results of torch.distributions.
#pragma once

#include <wick/ops/random.hpp>
#include <wick/tensor.hpp>

namespace wick::distributions {

struct DistributionOptions {
  /// Checks the values of the parameters, and those that `log_prob`, `cdf` and `icdf` are given.
  /// Shapes and dtypes are always checked.
  bool validate_args = true;
};

/// A batch of distributions of one family. A parameter is a tensor or a number. The parameters
/// broadcast to one shape and are promoted to one floating dtype, and gradients flow back to them.
class WICK_API Distribution {
 public:
  virtual ~Distribution();

  /// The name of the class, such as "Normal".
  [[nodiscard]] const char* name() const { return name_; }
  /// The shape of the batch of independent distributions.
  [[nodiscard]] const Shape& batch_shape() const { return batch_shape_; }
  /// The shape of one draw from one of them.
  [[nodiscard]] const Shape& event_shape() const { return event_shape_; }
  /// Whether there is an `rsample`. The discrete distributions have none.
  [[nodiscard]] virtual bool has_rsample() const { return true; }

  /// Draws with no gradient. The result's sizes are the sample's, the batch's and the event's.
  [[nodiscard]] Tensor sample(const Shape& sample_shape = {},
                              const DrawOptions& options = {}) const;
  /// Like `sample`, but reparameterised, so that gradients flow to the parameters.
  [[nodiscard]] Tensor rsample(const Shape& sample_shape = {},
                               const DrawOptions& options = {}) const;

  /// The logarithm of the density or the mass at each event of `value`.
  [[nodiscard]] Tensor log_prob(const Operand& value) const;
  /// The cumulative distribution function of Normal, LogNormal, Uniform, Exponential or Gamma.
  [[nodiscard]] Tensor cdf(const Operand& value) const;
  /// The inverse of `cdf`, for Normal, LogNormal, Uniform or Exponential.
  [[nodiscard]] Tensor icdf(const Operand& probability) const;
  /// The entropy in nats. Poisson has no closed form for it, so there it is an error.
  [[nodiscard]] virtual Tensor entropy() const;

  /// These have the sizes of the batch and the event. One that is undefined is NaN.
  [[nodiscard]] virtual Tensor mean() const = 0;
  [[nodiscard]] virtual Tensor mode() const = 0;
  [[nodiscard]] virtual Tensor variance() const = 0;
  [[nodiscard]] virtual Tensor stddev() const;

 protected:
  Distribution(const char* name, const DistributionOptions& options)
      : name_(name), validates_(options.validate_args) {}
  Distribution(const Distribution&) = default;
  Distribution(Distribution&&) = default;
  Distribution& operator=(const Distribution&) = default;
  Distribution& operator=(Distribution&&) = default;

  /// Makes the samples like `example`, whose last `event_dims` sizes are those of an event.
  void set_sample_layout(const Tensor& example, std::int64_t event_dims = 0);
  [[nodiscard]] bool validates() const { return validates_; }

 private:
  /// Draws a tensor of the whole `shape`. `options` has the dtype and the device of the samples.
  [[nodiscard]] virtual Tensor draw(const Shape& shape, const RandomOptions& options) const = 0;
  virtual void check_support(const Tensor& value) const = 0;
  [[nodiscard]] virtual Tensor log_density(const Tensor& value) const = 0;
  [[nodiscard]] virtual Tensor cumulative(const Tensor& value) const;
  [[nodiscard]] virtual Tensor quantile(const Tensor& probability) const;

  [[nodiscard]] Tensor draw_samples(const Shape& sample_shape, const DrawOptions& options) const;
  /// Converts a value to a tensor on the samples' device, and checks its shape.
  [[nodiscard]] Tensor as_value(const Operand& value) const;

  const char* name_;
  bool validates_;
  Shape batch_shape_;
  Shape event_shape_;
  DType dtype_ = DType::Float32;
  Device device_;
};

/// Declares the members that every family defines.
#define WICK_DISTRIBUTION_MEMBERS                                                             \
 public:                                                                                      \
  [[nodiscard]] Tensor mean() const override;                                                 \
  [[nodiscard]] Tensor mode() const override;                                                 \
  [[nodiscard]] Tensor variance() const override;                                             \
                                                                                              \
 private:                                                                                     \
  [[nodiscard]] Tensor draw(const Shape& shape, const RandomOptions& options) const override; \
  void check_support(const Tensor& value) const override;                                     \
  [[nodiscard]] Tensor log_density(const Tensor& value) const override

/// The normal distribution with the mean `loc` and the standard deviation `scale`.
class WICK_API Normal final : public Distribution {
 public:
  Normal(const Operand& loc, const Operand& scale, const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& loc() const { return loc_; }
  [[nodiscard]] const Tensor& scale() const { return scale_; }
  [[nodiscard]] Tensor entropy() const override;
  [[nodiscard]] Tensor stddev() const override { return scale_; }

  WICK_DISTRIBUTION_MEMBERS;
  [[nodiscard]] Tensor cumulative(const Tensor& value) const override;
  [[nodiscard]] Tensor quantile(const Tensor& probability) const override;

  Tensor loc_;
  Tensor scale_;
};

/// The distribution of `exp(x)`, where x is from `Normal(loc, scale)`.
class WICK_API LogNormal final : public Distribution {
 public:
  LogNormal(const Operand& loc, const Operand& scale, const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& loc() const { return loc_; }
  [[nodiscard]] const Tensor& scale() const { return scale_; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  [[nodiscard]] Tensor cumulative(const Tensor& value) const override;
  [[nodiscard]] Tensor quantile(const Tensor& probability) const override;

  Tensor loc_;
  Tensor scale_;
};

/// Student's t distribution with `df` degrees of freedom, multiplied by `scale` and moved by `loc`.
class WICK_API StudentT final : public Distribution {
 public:
  explicit StudentT(const Operand& df, const Operand& loc = 0, const Operand& scale = 1,
                    const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& df() const { return df_; }
  [[nodiscard]] const Tensor& loc() const { return loc_; }
  [[nodiscard]] const Tensor& scale() const { return scale_; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  [[nodiscard]] Tensor log_normalizer() const;

  Tensor df_;
  Tensor loc_;
  Tensor scale_;
};

/// The normal distribution of vectors. `loc` is [..., n], and the matrix is [..., n, n].
class WICK_API MultivariateNormal final : public Distribution {
 public:
  MultivariateNormal(const Tensor& loc, const Tensor& covariance_matrix,
                     const DistributionOptions& options = {});
  /// Takes the inverse of the covariance.
  [[nodiscard]] static MultivariateNormal from_precision(const Tensor& loc,
                                                         const Tensor& precision_matrix,
                                                         const DistributionOptions& options = {});
  /// Takes the covariance's lower triangular Cholesky factor, which spares a factorisation.
  [[nodiscard]] static MultivariateNormal from_scale_tril(const Tensor& loc,
                                                          const Tensor& scale_tril,
                                                          const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& loc() const { return loc_; }
  [[nodiscard]] Tensor scale_tril() const;
  [[nodiscard]] Tensor covariance_matrix() const;
  [[nodiscard]] Tensor precision_matrix() const;
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  enum class Matrix : std::uint8_t { Covariance, Precision, ScaleTril };
  MultivariateNormal(const Tensor& loc, const Tensor& matrix, Matrix kind,
                     const DistributionOptions& options);
  [[nodiscard]] Tensor for_each_of_batch(const Tensor& matrices) const;
  [[nodiscard]] Tensor divergence_to(const MultivariateNormal& q) const;
  friend struct Divergences;

  Tensor loc_;
  Matrix kind_;
  Tensor given_;
  /// The Cholesky factor. It is not broadcast, so one that the batch shares is not copied.
  Tensor factor_;
};

/// The uniform distribution on [low, high).
class WICK_API Uniform final : public Distribution {
 public:
  Uniform(const Operand& low, const Operand& high, const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& low() const { return low_; }
  [[nodiscard]] const Tensor& high() const { return high_; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  [[nodiscard]] Tensor cumulative(const Tensor& value) const override;
  [[nodiscard]] Tensor quantile(const Tensor& probability) const override;

  Tensor low_;
  Tensor high_;
};

/// The exponential distribution with the mean 1 / `rate`.
class WICK_API Exponential final : public Distribution {
 public:
  explicit Exponential(const Operand& rate, const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& rate() const { return rate_; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  [[nodiscard]] Tensor cumulative(const Tensor& value) const override;
  [[nodiscard]] Tensor quantile(const Tensor& probability) const override;

  Tensor rate_;
};

/// The gamma distribution with the mean `concentration` / `rate`.
class WICK_API Gamma final : public Distribution {
 public:
  Gamma(const Operand& concentration, const Operand& rate, const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& concentration() const { return concentration_; }
  [[nodiscard]] const Tensor& rate() const { return rate_; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  [[nodiscard]] Tensor cumulative(const Tensor& value) const override;

  Tensor concentration_;
  Tensor rate_;
};

/// The Dirichlet distribution of vectors of probabilities. `concentration` is [..., n].
class WICK_API Dirichlet final : public Distribution {
 public:
  explicit Dirichlet(const Tensor& concentration, const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& concentration() const { return concentration_; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;

  Tensor concentration_;
};

/// The beta distribution on [0, 1]. `concentration1` draws it toward 1, and `concentration0`
/// toward 0.
class WICK_API Beta final : public Distribution {
 public:
  Beta(const Operand& concentration1, const Operand& concentration0,
       const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& concentration1() const { return concentration1_; }
  [[nodiscard]] const Tensor& concentration0() const { return concentration0_; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  /// The distribution of the pair (x, 1 - x).
  [[nodiscard]] Dirichlet as_dirichlet() const;
  friend struct Divergences;

  Tensor concentration1_;
  Tensor concentration0_;
};

/// The distribution that gives 1 with the probability `probs`, and otherwise 0.
class WICK_API Bernoulli final : public Distribution {
 public:
  explicit Bernoulli(const Operand& probs, const DistributionOptions& options = {});
  /// Takes the log-odds of a 1.
  [[nodiscard]] static Bernoulli from_logits(const Operand& logits,
                                             const DistributionOptions& options = {});

  [[nodiscard]] Tensor probs() const;
  [[nodiscard]] Tensor logits() const;
  [[nodiscard]] bool has_rsample() const override { return false; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  Bernoulli(const Operand& parameter, bool is_logits, const DistributionOptions& options);
  [[nodiscard]] Tensor divergence_to(const Bernoulli& q) const;
  friend struct Divergences;

  Tensor parameter_;
  bool is_logits_;
};

/// The distribution of an int64 index from 0 to n - 1. `probs` is [..., n], and each row is divided
/// by its sum.
class WICK_API Categorical final : public Distribution {
 public:
  explicit Categorical(const Tensor& probs, const DistributionOptions& options = {});
  /// Takes the logarithms of the weights. Minus infinity masks a category.
  [[nodiscard]] static Categorical from_logits(const Tensor& logits,
                                               const DistributionOptions& options = {});

  [[nodiscard]] Tensor probs() const;
  /// The logarithms of `probs`.
  [[nodiscard]] Tensor logits() const;
  [[nodiscard]] bool has_rsample() const override { return false; }
  [[nodiscard]] Tensor entropy() const override;

  WICK_DISTRIBUTION_MEMBERS;
  Categorical(const Tensor& parameter, bool is_logits, const DistributionOptions& options);
  [[nodiscard]] Tensor divergence_to(const Categorical& q) const;
  friend struct Divergences;

  /// The normalised probabilities or logits.
  Tensor parameter_;
  bool is_logits_;
};

/// The Poisson distribution of counts, whose mean is `rate`. Its samples have the dtype of `rate`.
class WICK_API Poisson final : public Distribution {
 public:
  explicit Poisson(const Operand& rate, const DistributionOptions& options = {});

  [[nodiscard]] const Tensor& rate() const { return rate_; }
  [[nodiscard]] bool has_rsample() const override { return false; }

  WICK_DISTRIBUTION_MEMBERS;

  Tensor rate_;
};

#undef WICK_DISTRIBUTION_MEMBERS

/// The Kullback-Leibler divergence KL(p || q), in nats. The batches broadcast. A pair of families
/// with no closed form is an error.
[[nodiscard]] WICK_API Tensor kl_divergence(const Distribution& p, const Distribution& q);

}  // namespace wick::distributions
