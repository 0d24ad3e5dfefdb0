package optim_test

import (
	"errors"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/optim"
)

func TestOptionsAndSchedulesReachTheOptimizer(t *testing.T) {
	x := wick.FromValues(8.0, wick.WithRequiresGrad(true))
	sgd := expect.Must(optim.NewSGD([]*wick.Tensor{x}, optim.WithLR(0.5), optim.WithMomentum(0.5)))
	for _, want := range []float64{7.5, 6.75} {
		expect.OK(
			t,
			wick.Scope(
				func() error { return errors.Join(sgd.ZeroGrad(), x.Backward(), sgd.Step()) },
			),
		)
		expect.Values(t, x, want)
	}

	schedule := expect.Must(
		optim.NewOneCycleLR(
			sgd,
			8,
			6,
			optim.WithPctStart(0.5),
			optim.WithDivFactor(2),
			optim.WithAnnealStrategy(optim.AnnealLinear),
		),
	)
	for _, want := range []float64{4, 6, 8} {
		expect.Same(t, expect.Must(sgd.LR()), want)
		expect.OK(t, schedule.Step())
	}
	sgd.Free()
	expect.Fails(t, sgd.Step(), wick.ErrFreed, "optimizer has been freed")
	expect.OK(t, schedule.Step())

	expect.Fails(
		t,
		expect.Err(optim.NewAdamW([]*wick.Tensor{x}, optim.WithBetas(0.9, 2))),
		wick.ErrValue,
		"not 2",
	)
	expect.Fails(t, (*optim.Optimizer)(nil).Step(), wick.ErrValue, "missing")
}
