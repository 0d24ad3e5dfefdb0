// Package distributions has probability distributions, with the names and results of PyTorch's
// torch.distributions.
//
// A parameter or a value of the type any is a *wick.Tensor or a number. The parameters broadcast to
// one shape, that of a batch of independent distributions, and gradients flow back to them.
package distributions

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
	"example.com/wick/internal/option"
)

var core = wick.Internal(bridge.Key{})

// Distribution is a batch of distributions of one family. It owns no native memory, so there is
// nothing to free. It only refers to its parameters, which each method reads and checks again, and
// it can be used for as long as they can, by any number of goroutines at once.
//
// If a parameter is bad, the methods return failed tensors, and [Distribution.Err] says why. An
// accessor such as [Distribution.BatchShape] then panics, as that of a failed tensor does.
type Distribution struct {
	kind     string
	settings []option.Setting
}

// WithValidateArgs sets whether the values of the parameters are checked, and those that LogProb,
// CDF and ICDF are given. They are by default. Shapes and dtypes are always checked.
func WithValidateArgs(validate bool) option.DistributionsWithValidateArgs {
	return option.New[option.DistributionsWithValidateArgs]("validate_args", validate)
}

// WithSampleShape draws a whole tensor of independent samples, whose sizes come first.
func WithSampleShape(sizes ...int) option.DistributionsWithSampleShape {
	shape := append(wick.Shape{}, sizes...)
	return option.New[option.DistributionsWithSampleShape]("sample_shape", shape)
}

// withParameters calls use with the parameters, packed for C.
func (d *Distribution) withParameters(use func(abi.Arguments) error) error {
	if d == nil || d.kind == "" {
		return abi.Fail(wick.ErrValue, "a Distribution must come from a function such as NewNormal")
	}
	return core.Pack(d.settings, nil, use)
}

func (d *Distribution) call(method string, options []option.Setting, args ...any) *wick.Tensor {
	var result abi.Handle
	err := d.withParameters(func(parameters abi.Arguments) error {
		return core.Pack(options, args, func(arguments abi.Arguments) (err error) {
			result, err = abi.DistributionCall(d.kind, parameters, method, arguments)
			return err
		})
	})
	return core.Wrap(result, err)
}

type description struct {
	batch, event wick.Shape
	hasRSample   bool
}

func (d *Distribution) describe() (found description, err error) {
	err = d.withParameters(func(parameters abi.Arguments) error {
		batch, event, hasRSample, err := abi.DistributionDescribe(d.kind, parameters)
		found = description{shapeOf(batch), shapeOf(event), hasRSample}
		return err
	})
	return found, err
}

func (d *Distribution) mustDescribe() description {
	found, err := d.describe()
	if err != nil {
		panic(err)
	}
	return found
}

func shapeOf(sizes []int64) wick.Shape {
	shape := make(wick.Shape, len(sizes))
	for i, size := range sizes {
		shape[i] = int(size)
	}
	return shape
}

// Err returns why d cannot be used: a parameter that is out of range, has failed or has been freed.
func (d *Distribution) Err() error {
	_, err := d.describe()
	return err
}

// BatchShape returns the shape of the batch of independent distributions.
func (d *Distribution) BatchShape() wick.Shape { return d.mustDescribe().batch }

// EventShape returns the shape of one draw from one distribution of the batch.
func (d *Distribution) EventShape() wick.Shape { return d.mustDescribe().event }

// HasRSample reports whether [Distribution.RSample] works. It does not for a discrete family.
func (d *Distribution) HasRSample() bool { return d.mustDescribe().hasRSample }

// Sample draws with no gradient. The result's sizes are the sample's, the batch's and the event's.
//
// Options: [WithSampleShape], [wick.WithGenerator].
func (d *Distribution) Sample(options ...SampleOption) *wick.Tensor {
	return d.call("sample", option.List(options))
}

// RSample is like [Distribution.Sample], but reparameterised, so that gradients flow to the
// parameters.
func (d *Distribution) RSample(options ...SampleOption) *wick.Tensor {
	return d.call("rsample", option.List(options))
}

// LogProb returns the logarithm of the density or the mass at each event of value.
func (d *Distribution) LogProb(value any) *wick.Tensor { return d.call("log_prob", nil, value) }

// CDF is the cumulative distribution function of a normal, log-normal, uniform, exponential or
// gamma distribution.
func (d *Distribution) CDF(value any) *wick.Tensor { return d.call("cdf", nil, value) }

// ICDF is the inverse of [Distribution.CDF], for all of those but the gamma distribution.
func (d *Distribution) ICDF(probability any) *wick.Tensor {
	return d.call("icdf", nil, probability)
}

// Entropy returns the entropy in nats. It fails for a Poisson distribution, where that has no
// closed form.
func (d *Distribution) Entropy() *wick.Tensor { return d.call("entropy", nil) }

// Mean returns the mean, or NaN where there is none.
func (d *Distribution) Mean() *wick.Tensor { return d.call("mean", nil) }

// Mode returns the most likely value, or NaN where there is none.
func (d *Distribution) Mode() *wick.Tensor { return d.call("mode", nil) }

// Variance returns the variance of each element of an event, or NaN where there is none.
func (d *Distribution) Variance() *wick.Tensor { return d.call("variance", nil) }

// StdDev returns the square root of the variance.
func (d *Distribution) StdDev() *wick.Tensor { return d.call("stddev", nil) }

// Probs returns the probabilities of a Bernoulli or a categorical distribution.
func (d *Distribution) Probs() *wick.Tensor { return d.call("probs", nil) }

// Logits returns the log-odds of a Bernoulli distribution, or the log-probabilities of a
// categorical one.
func (d *Distribution) Logits() *wick.Tensor { return d.call("logits", nil) }

// ScaleTril returns the Cholesky factor of a multivariate normal distribution's covariance.
func (d *Distribution) ScaleTril() *wick.Tensor { return d.call("scale_tril", nil) }

// CovarianceMatrix returns the covariance of a multivariate normal distribution.
func (d *Distribution) CovarianceMatrix() *wick.Tensor { return d.call("covariance_matrix", nil) }

// PrecisionMatrix returns the inverse of [Distribution.CovarianceMatrix].
func (d *Distribution) PrecisionMatrix() *wick.Tensor { return d.call("precision_matrix", nil) }

// KLDivergence returns the Kullback-Leibler divergence KL(p || q), in nats. The batches broadcast.
// It fails for a pair of families with no closed form.
func KLDivergence(p, q *Distribution) *wick.Tensor {
	var result abi.Handle
	err := p.withParameters(func(first abi.Arguments) error {
		return q.withParameters(func(second abi.Arguments) (err error) {
			result, err = abi.KLDivergence(p.kind, first, q.kind, second)
			return err
		})
	})
	return core.Wrap(result, err)
}
