package optim_test

import (
	"errors"
	"path/filepath"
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

func parameter(value, gradient float64) *wick.Tensor {
	x := wick.FromValues(value, wick.WithRequiresGrad(true))
	if err := x.SetGrad(wick.FromValues(gradient)); err != nil {
		panic(err)
	}
	return x
}

func TestGroupsAndClipping(t *testing.T) {
	both := []*wick.Tensor{parameter(0, 6), parameter(0, -8)}
	sgd := expect.Must(optim.NewSGD(both[:1], optim.WithLR(1)))
	expect.Fails(t, sgd.AddParamGroup(both[1:], optim.WithAlpha(1)), wick.ErrValue, "alpha")
	expect.OK(t, sgd.AddParamGroup(both[1:], optim.WithMaximize(true)))
	expect.OK(t, sgd.SetGroupLR(1, 2))
	expect.Same(t, expect.Must(sgd.GroupCount()), 2)
	expect.Values(t, expect.Must(optim.ClipGradNorm(both, 20, optim.WithNormType(1))), 14)
	expect.OK(t, errors.Join(optim.ClipGradValue(both, 7), sgd.Step()))
	expect.Values(t, wick.Stack(both), -6, -14)
}

func TestARunResumesFromFiles(t *testing.T) {
	for _, newOptimizer := range []func(...*wick.Tensor) (*optim.Optimizer, error){
		func(x ...*wick.Tensor) (*optim.Optimizer, error) {
			return optim.NewAdam(x, optim.WithAMSGrad(true), optim.WithDecoupledWeightDecay(true))
		},
		func(x ...*wick.Tensor) (*optim.Optimizer, error) {
			return optim.NewNAdam(x, optim.WithMomentumDecay(2))
		},
		func(x ...*wick.Tensor) (*optim.Optimizer, error) {
			return optim.NewRMSprop(x, optim.WithCentered(true), optim.WithMomentum(0.5))
		},
		func(x ...*wick.Tensor) (*optim.Optimizer, error) {
			return optim.NewAdagrad(x, optim.WithLRDecay(1), optim.WithInitialAccumulatorValue(1))
		},
	} {
		start := func(value float64) (*wick.Tensor, *optim.Optimizer, *optim.LRScheduler) {
			x := parameter(value, 3)
			optimizer := expect.Must(newOptimizer(x))
			return x, optimizer, expect.Must(optim.NewCosineAnnealingLR(optimizer, 5))
		}
		x, optimizer, schedule := start(1)
		expect.OK(t, errors.Join(optimizer.Step(), schedule.Step()))
		path := filepath.Join(t.TempDir(), "optimizer.safetensors")
		expect.OK(t, wick.Save(expect.Must(optimizer.StateDict()), path))

		y, resumed, later := start(expect.Must(wick.Item[float64](x)))
		expect.OK(t, resumed.LoadStateDict(expect.Must(wick.Load(path))))
		expect.OK(t, later.LoadStateDict(expect.Must(schedule.StateDict())))
		expect.Fails(
			t,
			resumed.LoadStateDict(expect.Must(schedule.StateDict())),
			wick.ErrValue,
			"lacks",
		)
		for range 2 {
			expect.OK(
				t,
				errors.Join(optimizer.Step(), schedule.Step(), resumed.Step(), later.Step()),
			)
		}
		expect.Values(t, y, expect.Must(wick.Item[float64](x)))
		expect.Same(t, expect.Must(later.Steps()), 3)
	}
}

func TestMomentumChangesAndGradientsCanStay(t *testing.T) {
	x := wick.FromValues(0.0, wick.WithRequiresGrad(true))
	sgd := expect.Must(optim.NewSGD([]*wick.Tensor{x}, optim.WithLR(1), optim.WithMomentum(0.9)))
	expect.OK(t, errors.Join(x.Backward(), sgd.Step(), sgd.ZeroGradInPlace()))
	expect.OK(t, errors.Join(sgd.SetMomentum(0.5), sgd.Step()))
	expect.OK(t, errors.Join(sgd.SetGroupMomentum(0, 0.25), sgd.Step()))
	expect.Values(t, x, -1.625)
}
