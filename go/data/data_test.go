package data_test

import (
	"context"
	"io"
	"slices"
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
	loader := func(options ...wick.Option) *data.Loader {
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
