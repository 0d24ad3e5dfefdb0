package nn

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// AveragedModel is a copy of a model that follows the average of its weights. It is itself a model,
// with the state dict of PyTorch's class, so a checkpoint resumes it.
type AveragedModel[M any] struct {
	// Module has the averaged weights.
	Module M
	// NAveraged counts the updates.
	NAveraged *wick.Tensor `wick:",buffer"`

	options []option.Setting `wick:"-"`
}

// NewAveragedModel starts an average from a [DeepCopy] of the model. By default all updates have
// equal weight, as in stochastic weight averaging.
func NewAveragedModel[M any](model M, options ...AveragingOption) (*AveragedModel[M], error) {
	module, err := DeepCopy(model)
	if err != nil {
		return nil, err
	}
	count := wick.Zeros(nil, wick.WithDType(wick.Int64)).Keep()
	return &AveragedModel[M]{module, count, option.List(options)}, count.Err()
}

// UpdateParameters adds the model's present weights to the average. The first call copies them.
func (a *AveragedModel[M]) UpdateParameters(model M) error {
	update := func(average, latest *abi.Object) error {
		return core.Lend([]*wick.Tensor{a.NAveraged}, func(count []abi.Handle) error {
			return core.Pack(a.options, nil, func(arguments abi.Arguments) error {
				return abi.ModuleUpdateAverage(average, latest, count[0], arguments)
			})
		})
	}
	return withModule(a.Module, func(average *abi.Object) error {
		return withModule(model, func(latest *abi.Object) error { return update(average, latest) })
	})
}

// UpdateBN measures the running statistics of a model's batch norms anew, as averaged weights need.
// The function runBatches calls the model on each batch, in training mode with gradients off. It
// has one scope in all, so give each batch a [wick.Scope]. It is not called if the model has no
// such statistics. If it fails, they stay as they were.
func UpdateBN(model any, runBatches func() error) error {
	if runBatches == nil {
		return abi.Fail(wick.ErrValue, "UpdateBN: the function is nil")
	}
	found, err := partsOf(model)
	if err != nil {
		return err
	}
	for _, mode := range found.modes {
		defer mode.evaluating.Store(mode.evaluating.Swap(false))
	}
	return found.withModule(func(module *abi.Object) error {
		return abi.UpdateBN(module, func(abi.Frame) error { return runBatches() })
	})
}
