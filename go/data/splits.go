package data

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Subset is a [Dataset] whose example i is example Indices[i] of another, with the same
// augmentation.
type Subset struct {
	Dataset Dataset
	Indices []int
}

// Len returns the number of indices.
func (s Subset) Len() int { return len(s.Indices) }

// Get returns one example.
func (s Subset) Get(index int, generator *wick.Generator) (Batch, error) {
	if s.Dataset == nil {
		return nil, abi.Fail(wick.ErrValue, "Subset: the data set is nil")
	}
	if index < 0 || index >= s.Len() {
		return nil, abi.Fail(
			wick.ErrIndex,
			"Subset: there is no example %d among %d",
			index,
			s.Len(),
		)
	}
	return s.Dataset.Get(s.Indices[index], generator)
}

func (s Subset) native() (*abi.Object, error) {
	whole, err := nativeDataset(s.Dataset)
	if err != nil {
		return nil, err
	}
	defer whole.Free()
	indices := make([]int64, len(s.Indices))
	for i, index := range s.Indices {
		indices[i] = int64(index)
	}
	return abi.SubsetNew(whole, indices)
}

// split returns the subsets that choose makes.
func split(
	dataset Dataset,
	options []option.Setting,
	choose func(*abi.Object, abi.Arguments) ([]abi.Handle, error),
) ([]Subset, error) {
	whole, err := nativeDataset(dataset)
	if err != nil {
		return nil, err
	}
	defer whole.Free()
	var parts []abi.Handle
	err = core.Pack(options, nil, func(arguments abi.Arguments) (err error) {
		parts, err = choose(whole, arguments)
		return err
	})
	if err != nil {
		return nil, err
	}
	subsets := make([]Subset, len(parts))
	for i, part := range parts {
		if err == nil {
			indices := core.Wrap(abi.SubsetIndices(abi.Borrow(part)))
			subsets[i].Dataset = dataset
			subsets[i].Indices, err = wick.Values[int](indices)
			indices.Free()
		}
		abi.Free(part)
	}
	if err != nil {
		return nil, err
	}
	return subsets, nil
}

// RandomSplit splits a data set into random, disjoint subsets. The lengths are integers that add up
// to the number of examples, or fractions that add up to 1.
func RandomSplit[T int | float64](
	dataset Dataset,
	lengths []T,
	options ...RandomSplitOption,
) ([]Subset, error) {
	numbers := make([]any, len(lengths))
	for i, length := range lengths {
		numbers[i] = length
	}
	choose := func(whole *abi.Object, arguments abi.Arguments) ([]abi.Handle, error) {
		parts := make([]abi.Handle, len(lengths))
		return parts, core.Pack(nil, numbers, func(packed abi.Arguments) error {
			return abi.RandomSplit(whole, packed, arguments, parts)
		})
	}
	return split(dataset, option.List(options), choose)
}

// Fold is one round of a cross-validation.
type Fold struct{ Train, Validation Subset }

// KFold splits a data set for k-fold cross-validation, into parts whose sizes differ by at most 1.
// Each fold validates on one part and trains on the rest.
func KFold(dataset Dataset, splits int, options ...KFoldOption) ([]Fold, error) {
	choose := func(whole *abi.Object, arguments abi.Arguments) ([]abi.Handle, error) {
		size, err := abi.DatasetSize(whole)
		if err != nil {
			return nil, err
		}
		// C rejects a number of folds outside this range before it writes to the slice.
		room := max(1, min(splits, size))
		parts := make([]abi.Handle, 2*room)
		return parts, abi.KFold(whole, splits, arguments, parts[:room], parts[room:])
	}
	subsets, err := split(dataset, option.List(options), choose)
	if err != nil {
		return nil, err
	}
	folds := make([]Fold, splits)
	for i := range folds {
		folds[i] = Fold{subsets[i], subsets[splits+i]}
	}
	return folds, nil
}
