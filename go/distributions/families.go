package distributions

import (
	"example.com/wick"
	"example.com/wick/internal/option"
)

func of(kind string, options []DistributionOption, parameters ...option.Setting) *Distribution {
	return &Distribution{kind, option.Append(parameters, options)}
}

// NewNormal returns the normal distribution with the mean loc and the standard deviation scale.
//
// Options: [WithValidateArgs].
func NewNormal(loc, scale any, options ...DistributionOption) *Distribution {
	return of("Normal", options, option.Set("loc", loc), option.Set("scale", scale))
}

// NewLogNormal returns the distribution of exp(x), where x is normal with this loc and scale.
func NewLogNormal(loc, scale any, options ...DistributionOption) *Distribution {
	return of("LogNormal", options, option.Set("loc", loc), option.Set("scale", scale))
}

// NewStudentT returns Student's t distribution with df degrees of freedom, multiplied by scale and
// moved by loc.
func NewStudentT(df, loc, scale any, options ...DistributionOption) *Distribution {
	return of("StudentT", options,
		option.Set("df", df), option.Set("loc", loc), option.Set("scale", scale))
}

// NewMultivariateNormal returns the normal distribution of vectors. The mean loc is [..., n], and
// covariance is [..., n, n]. Each method factorises it, so for several calls prefer
// [NewMultivariateNormalFromScaleTril].
func NewMultivariateNormal(
	loc, covariance *wick.Tensor,
	options ...DistributionOption,
) *Distribution {
	return of("MultivariateNormal", options,
		option.Set("loc", loc), option.Set("covariance_matrix", covariance))
}

// NewMultivariateNormalFromPrecision is like [NewMultivariateNormal], but takes the inverse of the
// covariance.
func NewMultivariateNormalFromPrecision(
	loc, precision *wick.Tensor,
	options ...DistributionOption,
) *Distribution {
	return of("MultivariateNormal", options,
		option.Set("loc", loc), option.Set("precision_matrix", precision))
}

// NewMultivariateNormalFromScaleTril is like [NewMultivariateNormal], but takes the covariance's
// lower triangular Cholesky factor.
func NewMultivariateNormalFromScaleTril(
	loc, scaleTril *wick.Tensor,
	options ...DistributionOption,
) *Distribution {
	return of("MultivariateNormal", options,
		option.Set("loc", loc), option.Set("scale_tril", scaleTril))
}

// NewUniform returns the uniform distribution on [low, high).
func NewUniform(low, high any, options ...DistributionOption) *Distribution {
	return of("Uniform", options, option.Set("low", low), option.Set("high", high))
}

// NewExponential returns the exponential distribution with the mean 1 / rate.
func NewExponential(rate any, options ...DistributionOption) *Distribution {
	return of("Exponential", options, option.Set("rate", rate))
}

// NewGamma returns the gamma distribution with the mean concentration / rate.
func NewGamma(concentration, rate any, options ...DistributionOption) *Distribution {
	return of("Gamma", options,
		option.Set("concentration", concentration), option.Set("rate", rate))
}

// NewBeta returns the beta distribution on [0, 1], which concentration1 draws toward 1, and
// concentration0 toward 0.
func NewBeta(concentration1, concentration0 any, options ...DistributionOption) *Distribution {
	return of("Beta", options,
		option.Set("concentration1", concentration1), option.Set("concentration0", concentration0))
}

// NewDirichlet returns the Dirichlet distribution of vectors of n probabilities, for a
// concentration of [..., n].
func NewDirichlet(concentration *wick.Tensor, options ...DistributionOption) *Distribution {
	return of("Dirichlet", options, option.Set("concentration", concentration))
}

// NewBernoulli returns the distribution that gives 1 with the probability probs, and otherwise 0.
func NewBernoulli(probs any, options ...DistributionOption) *Distribution {
	return of("Bernoulli", options, option.Set("probs", probs))
}

// NewBernoulliFromLogits is like [NewBernoulli], but takes the log-odds of a 1.
func NewBernoulliFromLogits(logits any, options ...DistributionOption) *Distribution {
	return of("Bernoulli", options, option.Set("logits", logits))
}

// NewCategorical returns the distribution of an int64 index from 0 to n - 1, for probs of [..., n].
// Each row is divided by its sum.
func NewCategorical(probs *wick.Tensor, options ...DistributionOption) *Distribution {
	return of("Categorical", options, option.Set("probs", probs))
}

// NewCategoricalFromLogits is like [NewCategorical], but takes the logarithms of the weights. Minus
// infinity masks a category.
func NewCategoricalFromLogits(logits *wick.Tensor, options ...DistributionOption) *Distribution {
	return of("Categorical", options, option.Set("logits", logits))
}

// NewPoisson returns the Poisson distribution of counts, whose mean is rate.
func NewPoisson(rate any, options ...DistributionOption) *Distribution {
	return of("Poisson", options, option.Set("rate", rate))
}
