package nn

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// WithParam sets the negative slope for [CalculateGain]. The default is 0.01.
func WithParam(value float64) option.NnWithParam {
	return option.New[option.NnWithParam]("param", value)
}

// CalculateGain returns the recommended initialisation gain for a nonlinearity.
//
// Options: [WithParam].
func CalculateGain(
	nonlinearity Nonlinearity,
	options ...CalculateGainOption,
) (gain float64, err error) {
	err = core.Pack(
		option.List(options),
		[]any{string(nonlinearity)},
		func(arguments abi.Arguments) (err error) {
			gain, err = abi.CalculateGain(arguments)
			return err
		},
	)
	return gain, err
}

// initialise fills t in place. Autograd does not record the write, so it works on a parameter.
func initialise(name string, t *wick.Tensor, options []option.Setting, args ...any) error {
	return core.Lend([]*wick.Tensor{t}, func(handles []abi.Handle) error {
		return core.Pack(options, args, func(arguments abi.Arguments) error {
			return abi.InitTensor(name, handles[0], arguments)
		})
	})
}
