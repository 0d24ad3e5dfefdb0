package data_test

import (
	"context"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/internal/expect"
)

type squares struct{ fault func(index int) error }

func (squares) Len() int { return 10 }

func (s squares) Get(index int, generator *wick.Generator) (data.Batch, error) {
	if s.fault != nil {
		return nil, s.fault(index)
	}
	return data.Batch{
		wick.FromValues(index * index),
		wick.Rand(nil, wick.WithGenerator(generator)),
	}, nil
}

func epoch(t *testing.T, loader *data.Loader, field int) (values []float64) {
	for batch, err := range loader.All(t.Context()) {
		expect.OK(t, err)
		values = append(values, expect.Must(wick.Values[float64](batch[field]))...)
	}
	return values
}

func TestAGoDatasetIsShuffledAndAugmentedReproducibly(t *testing.T) {
	loader := func(options ...data.DataLoaderOption) *data.Loader {
		return expect.Must(
			data.NewLoader(squares{}, append(options, wick.WithGenerator(wick.NewGenerator(1)))...),
		)
	}
	shuffled := loader(data.WithBatchSize(4), data.WithShuffle(true))
	expect.Same(t, shuffled.Len(), 3)
	order := epoch(t, shuffled, 0)
	expect.Same(t, slices.IsSorted(order), false)
	expect.Same(
		t,
		slices.Sorted(slices.Values(order)),
		[]float64{0, 1, 4, 9, 16, 25, 36, 49, 64, 81},
	)
	expect.OK(t, shuffled.SetEpoch(0))
	expect.Same(
		t,
		slices.Sorted(slices.Values(epoch(t, shuffled, 1))),
		slices.Sorted(slices.Values(epoch(t, loader(), 1))),
	)
}

func TestNextEndsEachEpochAndStopsWithItsContext(t *testing.T) {
	loader := expect.Must(
		data.NewLoader(
			data.Tensors{wick.Arange(0, 3, 1)},
			data.WithBatchSize(2),
			data.WithDropLast(true),
		),
	)
	for range 2 {
		expect.Values(t, expect.Must(loader.Next(t.Context()))[0], 0, 1)
		expect.Same(t, expect.Err(loader.Next(t.Context())), io.EOF)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expect.Fails(t, expect.Err(loader.Next(ctx)), context.Canceled, "cancel")
}

func TestADatasetsFailureIsNeverTheEndOfTheEpoch(t *testing.T) {
	first := func(fault func(int) error) error {
		for _, err := range expect.Must(data.NewLoader(squares{fault})).All(t.Context()) {
			return err
		}
		return nil
	}
	expect.Fails(
		t,
		first(func(int) error { return io.EOF }),
		io.ErrUnexpectedEOF,
		"the data set failed",
	)
	expect.Fails(
		t,
		first(func(int) error { panic(io.ErrClosedPipe) }),
		io.ErrClosedPipe,
		"panicked",
	)
	expect.Fails(t, first(func(int) error { return nil }), wick.ErrValue, "no fields")
}

func TestWorkersCallAGoDatasetAndChangeNoBatch(t *testing.T) {
	noise := func(workers int) []float64 {
		seeded := wick.WithGenerator(wick.NewGenerator(1))
		options := []data.DataLoaderOption{
			seeded,
			data.WithShuffle(true),
			data.WithNumWorkers(workers),
		}
		loader := expect.Must(data.NewLoader(squares{}, options...))
		defer loader.Free()
		return epoch(t, loader, 1)
	}
	expect.Same(t, noise(3), noise(0))

	failing := squares{func(int) error { return io.ErrClosedPipe }}
	loader := expect.Must(data.NewLoader(failing, data.WithNumWorkers(2)))
	defer loader.Free()
	for range 2 {
		expect.Fails(t, expect.Err(loader.Next(t.Context())), io.ErrClosedPipe, "closed pipe")
	}
}

func TestFreeStopsTheWorkersInTheMiddleOfABatch(t *testing.T) {
	var inside atomic.Int32
	ctx, cancel := context.WithCancel(t.Context())
	endless := squares{func(int) error {
		defer inside.Add(-1)
		inside.Add(1)
		cancel()
		for {
			if err := wick.Scope(func() error { return wick.Ones(nil).Err() }); err != nil {
				return err
			}
		}
	}}
	loader := expect.Must(data.NewLoader(endless, data.WithNumWorkers(2)))
	expect.Fails(t, expect.Err(loader.Next(ctx)), context.Canceled, "cancel")
	loader.Free()
	expect.Same(t, inside.Load(), 0)
}

func TestACollationAndASamplerShapeTheBatches(t *testing.T) {
	total := data.WithCollateFn(func(examples []data.Batch) (data.Batch, error) {
		return data.Batch{examples[0][0].Add(examples[1][0])}, nil
	})
	weights := wick.FromValues([]float64{0, 0, 1, 1})
	sampler := expect.Must(data.NewWeightedRandomSampler(weights, 2, data.WithReplacement(false)))
	loader := expect.Must(
		data.NewLoader(squares{}, data.WithBatchSize(2), data.WithSampler(sampler), total),
	)
	expect.Same(t, epoch(t, loader, 0), []float64{4 + 9})
}

func TestSplitsAreDatasets(t *testing.T) {
	var all []float64
	for _, part := range expect.Must(data.RandomSplit(squares{}, []float64{0.7, 0, 0.3})) {
		all = append(all, epoch(t, expect.Must(data.NewLoader(part)), 0)...)
	}
	slices.Sort(all)
	expect.Same(t, all, []float64{0, 1, 4, 9, 16, 25, 36, 49, 64, 81})

	fold := expect.Must(data.KFold(data.Tensors{wick.Arange(10, 15, 1)}, 2))[1]
	expect.Same(t, fold.Train.Indices, []int{0, 1, 2})
	expect.Values(t, expect.Must(fold.Validation.Get(1, nil))[0], 14)

	expect.Fails(t, expect.Err(data.RandomSplit(squares{}, []int{1})), wick.ErrValue, "add up to 1")
	expect.Fails(t, expect.Err(data.KFold(squares{}, 1<<50)), wick.ErrValue, "must be from 2")
	beyond := data.Subset{Dataset: squares{}, Indices: []int{10}}
	expect.Fails(t, expect.Err(data.NewLoader(beyond)), wick.ErrIndex, "no example 10")
}

func TestALoaderResumesTheOrderOfASamplerOfYourOwn(t *testing.T) {
	draw := func(*wick.Generator) ([]int, error) { return []int{3, 0, 3}, nil }
	sampler := data.WithSampler(expect.Must(data.NewSampler(3, draw)))
	examples := data.Tensors{wick.FromValues([]int{10, 11, 12, 13})}
	first := expect.Must(data.NewLoader(examples, sampler))
	expect.Values(t, expect.Must(first.Next(t.Context()))[0], 13)

	second := expect.Must(data.NewLoader(examples, sampler))
	expect.OK(t, second.LoadStateDict(expect.Must(first.StateDict())))
	expect.Values(t, expect.Must(second.Next(t.Context()))[0], 10)
}
