package nn

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

func parametrize(
	apply func(*abi.Object, string, abi.Arguments) error,
	model any,
	name string,
	options []option.Setting,
) error {
	return withModule(model, func(module *abi.Object) error {
		return core.Pack(options, nil, func(arguments abi.Arguments) error {
			return apply(module, name, arguments)
		})
	})
}

// WeightNorm makes the weight of a [Linear] or a convolution g * v / norm(v), which starts at its
// present value. The name is "weight" for a layer, or a dotted name in a model. The magnitude g is
// a new parameter, so make the optimizer afterwards.
func WeightNorm(model any, name string, options ...WeightNormOption) error {
	return parametrize(abi.ModuleWeightNorm, model, name, option.List(options))
}

// SpectralNorm divides the weight of a [Linear] or a convolution by an estimate of its largest
// singular value, which each Forward in training mode refines. The name is as for [WeightNorm].
func SpectralNorm(model any, name string, options ...SpectralNormOption) error {
	return parametrize(abi.ModuleSpectralNorm, model, name, option.List(options))
}

// EffectiveParameter returns what a layer computes with: the parameter of that dotted name, after
// its weight norm or spectral norm if it has one.
func EffectiveParameter(model any, name string) *wick.Tensor {
	var value abi.Handle
	err := withModule(model, func(module *abi.Object) (err error) {
		value, err = abi.ModuleEffectiveParameter(module, name)
		return err
	})
	return core.Wrap(value, err)
}

// RemoveParametrizations makes each normalised weight a plain parameter with its effective value.
// If name is not empty, it does so for that weight alone. After a weight norm, the parameter is a
// new one, which an existing optimizer does not train.
func RemoveParametrizations(model any, name string) error {
	return withModule(model, func(module *abi.Object) error {
		return abi.ModuleRemoveParametrizations(module, name)
	})
}
