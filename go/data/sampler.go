package data

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Sampler chooses the examples of each epoch, from the loader's seed and the epoch's number.
type Sampler struct{ object *abi.Object }

// NewSampler returns a custom sampler. For each epoch, draw returns size indices. Its generator is
// valid only during the call.
func NewSampler(size int, draw func(*wick.Generator) ([]int, error)) (*Sampler, error) {
	if draw == nil {
		return nil, abi.Fail(wick.ErrValue, "NewSampler: the function is nil")
	}
	callback := core.Dataset(func(_ int, generator *wick.Generator) ([]*wick.Tensor, error) {
		indices, err := draw(generator)
		if err != nil {
			return nil, err
		}
		return []*wick.Tensor{wick.FromValues(indices)}, nil
	})
	object, err := abi.NewCallbackSampler(size, callback)
	if err != nil {
		return nil, err
	}
	return &Sampler{object}, nil
}

func newSampler(kind string, options []option.Setting, args ...any) (*Sampler, error) {
	object, err := core.MakeNamed(abi.SamplerNew, kind, options, args...)
	if err != nil {
		return nil, err
	}
	return &Sampler{object}, nil
}

func samplerObject(sampler *Sampler) any {
	if sampler == nil {
		return nil
	}
	return sampler.object
}
