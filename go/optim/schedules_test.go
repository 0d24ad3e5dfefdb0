package optim_test

import (
	"fmt"
	"io"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/optim"
)

func newSGD() *optim.Optimizer {
	return expect.Must(optim.NewSGD([]*wick.Tensor{parameter(0, 0)}, optim.WithLR(8)))
}

func TestEachScheduleTakesItsOptions(t *testing.T) {
	sgd := newSGD()
	// Each check leaves a new optimizer for the next.
	check := func(schedule *optim.LRScheduler, want string) {
		t.Helper()
		var rates []float64
		for range 4 {
			rates = append(rates, expect.Must(sgd.LR()))
			expect.OK(t, schedule.Step())
		}
		expect.Same(t, fmt.Sprintf("%.6g", rates), want)
		sgd = newSGD()
	}
	must := expect.Must[*optim.LRScheduler]
	count := func(step int) float64 { return float64(step) }
	half, two := optim.WithGamma(0.5), optim.WithTotalIters(2)

	check(must(optim.NewLambdaLR(sgd, count)), "[0 8 16 24]")
	check(must(optim.NewMultiplicativeLR(sgd, count)), "[8 8 16 48]")
	check(must(optim.NewStepLR(sgd, 2, half)), "[8 8 4 4]")
	check(must(optim.NewMultiStepLR(sgd, []int{1, 3}, half)), "[8 4 4 2]")
	check(must(optim.NewPolynomialLR(sgd, two, optim.WithPower(2))), "[8 2 0 0]")
	check(must(optim.NewCosineAnnealingLR(sgd, 3, optim.WithEtaMin(4))), "[8 7 5 4]")
	check(must(optim.NewCosineAnnealingWarmRestarts(sgd, 1, optim.WithTMult(3))), "[8 8 6 2]")
	up, down := optim.WithStepSizeUp(1), optim.WithStepSizeDown(2)
	check(must(optim.NewCyclicLR(sgd, 1, 9.0, up, optim.WithMode(optim.Triangular2))), "[1 9 1 5]")
	scale, each := optim.WithScaleFn(count), optim.WithScaleMode(optim.ScaleIterations)
	still := optim.WithCycleMomentum(false)
	check(must(optim.NewCyclicLR(sgd, 1, []float64{3}, up, down, scale, each, still)), "[1 3 3 1]")

	rise := must(
		optim.NewLinearLR(sgd, two, optim.WithStartFactor(0.25), optim.WithEndFactor(0.75)),
	)
	fall := must(optim.NewExponentialLR(sgd, 0.5))
	check(must(optim.NewSequentialLR(sgd, []*optim.LRScheduler{rise, fall}, []int{2})), "[2 4 8 4]")
	low := must(optim.NewConstantLR(sgd, two, optim.WithFactor(0.5)))
	fall = must(optim.NewExponentialLR(sgd, 0.5))
	check(must(optim.NewChainedScheduler(sgd, low, fall)), "[4 2 2 1]")
}

func TestAPlateauCutsTheRate(t *testing.T) {
	sgd := newSGD()
	plateau := expect.Must(
		optim.NewReduceLROnPlateau(
			sgd,
			optim.WithMode(optim.Max),
			optim.WithPatience(0),
			optim.WithThreshold(
				2,
			),
			optim.WithThresholdMode(optim.ThresholdAbs),
			optim.WithCooldown(1),
			optim.WithMinLR(3),
		),
	)
	expect.OK(t, plateau.Step(1))
	state := expect.Must(plateau.StateDict())
	expect.OK(t, plateau.Step(2.5))
	expect.Same(t, expect.Must(sgd.LR()), 3)
	expect.OK(t, plateau.LoadStateDict(state))
	expect.Same(t, expect.Must(sgd.LR()), 8)
}

func TestABadFunctionOrModeIsAnError(t *testing.T) {
	sgd := newSGD()
	expect.Fails(t, expect.Err(optim.NewLambdaLR(sgd, nil)), wick.ErrValue, "function is nil")
	panics := func(int) float64 { panic(io.ErrClosedPipe) }
	expect.Fails(t, expect.Err(optim.NewLambdaLR(sgd, panics)), io.ErrClosedPipe, "panicked")
	_, err := optim.NewCyclicLR(sgd, 0, 1, optim.WithMode(optim.Max))
	expect.Fails(t, err, wick.ErrValue, "triangular2")
}
