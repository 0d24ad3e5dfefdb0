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
	return whole.NewSubset(s.Indices)
}

// split returns a subset for each list of indices that choose gives.
func split(
	dataset Dataset,
	options []option.Setting,
	choose func(*abi.Object, abi.Arguments) ([][]int, error),
) (subsets []Subset, err error) {
	whole, err := nativeDataset(dataset)
	if err != nil {
		return nil, err
	}
	defer whole.Free()
	err = core.Pack(options, nil, func(arguments abi.Arguments) error {
		parts, err := choose(whole, arguments)
		for _, indices := range parts {
			subsets = append(subsets, Subset{dataset, indices})
		}
		return err
	})
	return subsets, err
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
	choose := func(whole *abi.Object, arguments abi.Arguments) (parts [][]int, err error) {
		err = core.Pack(nil, numbers, func(packed abi.Arguments) (err error) {
			parts, err = whole.RandomSplit(packed, arguments)
			return err
		})
		return parts, err
	}
	return split(dataset, option.List(options), choose)
}

// Fold is one round of a cross-validation.
type Fold struct{ Train, Validation Subset }

// KFold splits a data set for k-fold cross-validation, into parts whose sizes differ by at most 1.
// Each fold validates on one part and trains on the rest.
func KFold(dataset Dataset, splits int, options ...KFoldOption) ([]Fold, error) {
	choose := func(whole *abi.Object, arguments abi.Arguments) ([][]int, error) {
		return whole.KFold(splits, arguments)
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
