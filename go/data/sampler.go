package data

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
)

// Sampler chooses the examples of each epoch, from the loader's seed and the epoch's number.
type Sampler struct{ object *abi.Object }

// NewSampler returns a sampler of your own. For each epoch, draw gives size indices, from a
// generator that ends with the call.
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

// WithReplacement sets whether an epoch may have an example more than once. By default it may.
func WithReplacement(replace bool) wick.Option { return wick.With("replacement", replace) }

// NewWeightedRandomSampler returns a sampler that draws example i with a probability in proportion
// to weights[i]. It copies the weights.
//
// Options: [WithReplacement].
func NewWeightedRandomSampler(
	weights *wick.Tensor,
	numSamples int,
	options ...wick.Option,
) (*Sampler, error) {
	build := func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.NewSampler("WeightedRandomSampler", arguments)
	}
	object, err := core.Make(options, []any{weights, numSamples}, build)
	if err != nil {
		return nil, err
	}
	return &Sampler{object}, nil
}

// WithSampler gives a loader its order and its length, in place of [WithShuffle]. Nil is none.
func WithSampler(sampler *Sampler) wick.Option {
	if sampler == nil {
		return wick.With("sampler", nil)
	}
	return wick.With("sampler", sampler.object)
}
