package optim_test

import (
	"errors"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/optim"
)

func TestAFailedClosureChangesNothing(t *testing.T) {
	errOwn := errors.New("no data")
	x := parameter(0, 0)
	lbfgs := expect.Must(optim.NewLBFGS([]*wick.Tensor{x}))
	failures := map[string]optim.Closure{
		"no data":  func() (*wick.Tensor, error) { return nil, errOwn },
		"panicked": func() (*wick.Tensor, error) { panic(errOwn) },
	}
	for text, fail := range failures {
		calls := 0
		_, err := lbfgs.StepWith(func() (*wick.Tensor, error) {
			if calls++; calls == 2 {
				return fail()
			}
			loss := x.Sub(8).Square()
			return loss, errors.Join(lbfgs.ZeroGrad(), loss.Backward())
		})
		expect.Fails(t, err, errOwn, text)
		expect.Values(t, x, 0)
	}
	expect.Fails(t, lbfgs.Step(), wick.ErrValue, "needs a closure")
	expect.Fails(t, expect.Err(lbfgs.StepWith(nil)), wick.ErrValue, "null")
}

func TestAScalerStepsWithAClosure(t *testing.T) {
	x := parameter(0, 0)
	lbfgs := expect.Must(optim.NewLBFGS([]*wick.Tensor{x}))
	scaler := expect.Must(optim.NewGradScaler())
	loss := expect.Must(scaler.StepWith(lbfgs, func() (*wick.Tensor, error) {
		loss := x.Sub(8).Square()
		return loss, errors.Join(lbfgs.ZeroGrad(), scaler.Scale(loss).Backward())
	}))
	expect.OK(t, scaler.Update())
	expect.Values(t, loss, 64)
	expect.Values(t, x, 8)
}

func TestMuonTakesItsCoefficients(t *testing.T) {
	x := wick.Zeros(wick.Shape{1, 1}, wick.WithRequiresGrad(true))
	muon := expect.Must(optim.NewMuon([]*wick.Tensor{x}, optim.WithLR(1), optim.WithNSSteps(1),
		optim.WithNSCoefficients([3]float64{1, 2, 4}),
		optim.WithAdjustLRFn(optim.AdjustLRSpectralUnclamped)))
	expect.OK(t, errors.Join(x.Sum().Backward(), muon.Step()))
	expect.Values(t, x, -7)
}
