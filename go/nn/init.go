package nn

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
)

// FanMode says whether a Kaiming initialiser keeps the variance on the way forward or backward.
type FanMode string

// The values of [FanMode].
const (
	FanIn  FanMode = "fan_in"
	FanOut FanMode = "fan_out"
)

// WithFanMode sets the fan of a Kaiming initialiser. The default is [FanIn].
func WithFanMode(value FanMode) wick.Option {
	return wick.With("mode", string(value))
}

// WithA sets an initialiser's lower bound, or for a Kaiming one the negative slope.
func WithA(value float64) wick.Option {
	return wick.With("a", value)
}

// WithB sets an initialiser's upper bound.
func WithB(value float64) wick.Option {
	return wick.With("b", value)
}

// WithGain scales what an initialiser draws. The default is 1.
func WithGain(value float64) wick.Option {
	return wick.With("gain", value)
}

// WithParam sets the negative slope for [CalculateGain]. The default is 0.01.
func WithParam(value float64) wick.Option {
	return wick.With("param", value)
}

// CalculateGain returns the factor that makes up for a nonlinearity.
//
// Options: [WithParam].
func CalculateGain(nonlinearity Nonlinearity, options ...wick.Option) (gain float64, err error) {
	err = core.Pack(
		options,
		[]any{string(nonlinearity)},
		func(arguments abi.Arguments) (err error) {
			gain, err = abi.CalculateGain(arguments)
			return err
		},
	)
	return gain, err
}

// initialise fills t in place. That is not recorded, so it works on a parameter.
func initialise(name string, t *wick.Tensor, options []wick.Option, args ...any) error {
	return core.Lend([]*wick.Tensor{t}, func(handles []abi.Handle) error {
		return core.Pack(options, args, func(arguments abi.Arguments) error {
			return abi.InitTensor(name, handles[0], arguments)
		})
	})
}

// InitUniform fills t with uniform draws, from 0 to 1 by default.
//
// Options: [WithA], [WithB], [wick.WithGenerator].
func InitUniform(t *wick.Tensor, options ...wick.Option) error {
	return initialise("uniform_", t, options)
}

// InitNormal fills t with normal draws.
//
// Options: [wick.WithMean], [wick.WithStd], [wick.WithGenerator].
func InitNormal(t *wick.Tensor, options ...wick.Option) error {
	return initialise("normal_", t, options)
}

// InitTruncNormal fills t with normal draws that lie within bounds, -2 and 2 by default.
//
// Options: [wick.WithMean], [wick.WithStd], [WithA], [WithB], [wick.WithGenerator].
func InitTruncNormal(t *wick.Tensor, options ...wick.Option) error {
	return initialise("trunc_normal_", t, options)
}

// InitConstant fills t with a value.
func InitConstant(t *wick.Tensor, value float64) error {
	return initialise("constant_", t, nil, value)
}

// InitOnes fills t with ones.
func InitOnes(t *wick.Tensor) error {
	return initialise("ones_", t, nil)
}

// InitZeros fills t with zeros.
func InitZeros(t *wick.Tensor) error {
	return initialise("zeros_", t, nil)
}

// InitEye makes a matrix the identity.
func InitEye(t *wick.Tensor) error {
	return initialise("eye_", t, nil)
}

// InitDirac makes the weight of a convolution the identity.
//
// Options: [wick.WithGroups].
func InitDirac(t *wick.Tensor, options ...wick.Option) error {
	return initialise("dirac_", t, options)
}

// InitXavierUniform fills a weight with uniform draws whose variance is 2 / (fanIn + fanOut).
//
// Options: [WithGain], [wick.WithGenerator].
func InitXavierUniform(t *wick.Tensor, options ...wick.Option) error {
	return initialise("xavier_uniform_", t, options)
}

// InitXavierNormal fills a weight with normal draws whose variance is 2 / (fanIn + fanOut).
//
// Options: [WithGain], [wick.WithGenerator].
func InitXavierNormal(t *wick.Tensor, options ...wick.Option) error {
	return initialise("xavier_normal_", t, options)
}

// InitKaimingUniform fills a weight with uniform draws whose deviation is gain / √fan.
//
// Options: [WithA], [WithFanMode], [WithNonlinearity], [wick.WithGenerator].
func InitKaimingUniform(t *wick.Tensor, options ...wick.Option) error {
	return initialise("kaiming_uniform_", t, options)
}

// InitKaimingNormal fills a weight with normal draws whose deviation is gain / √fan.
//
// Options: [WithA], [WithFanMode], [WithNonlinearity], [wick.WithGenerator].
func InitKaimingNormal(t *wick.Tensor, options ...wick.Option) error {
	return initialise("kaiming_normal_", t, options)
}

// InitOrthogonal fills a weight with a random matrix whose rows, or else its columns, are
// orthonormal.
//
// Options: [WithGain], [wick.WithGenerator].
func InitOrthogonal(t *wick.Tensor, options ...wick.Option) error {
	return initialise("orthogonal_", t, options)
}
