package optim_test

import (
	"errors"
	"math"
	"path/filepath"
	"runtime"
	"testing"
	"weak"

	"example.com/wick"
	"example.com/wick/checkpoint"
	"example.com/wick/internal/expect"
	"example.com/wick/optim"
)

func heavyBall(u optim.Update) error {
	velocity := u.Buffers["velocity"]
	return errors.Join(
		velocity.CopyFrom(velocity.Mul(u.Momentum).Add(u.Grad)),
		u.Parameter.SubInPlace(velocity.Mul(u.LR)),
	)
}

func newHeavyBall(x *wick.Tensor) *optim.Optimizer {
	return expect.Must(optim.NewCustom([]*wick.Tensor{x}, []string{"velocity"}, heavyBall,
		optim.WithLR(1), optim.WithMomentum(0.5)))
}

func TestACustomOptimizerFollowsGroupsSchedulesAndCheckpoints(t *testing.T) {
	x, y := parameter(8, 1), parameter(8, 1)
	first := newHeavyBall(x)
	expect.OK(t, first.AddParamGroup([]*wick.Tensor{y}, optim.WithLR(2), optim.WithMaximize(true)))
	schedule := expect.Must(optim.NewExponentialLR(first, 0.5))
	expect.OK(t, errors.Join(first.Step(), schedule.Step()))
	expect.Values(t, x, 7)
	expect.Values(t, y, 10)

	path := filepath.Join(t.TempDir(), "run.safetensors")
	expect.OK(t, checkpoint.Save(path, checkpoint.Parts{"optimizer": first}))
	second := newHeavyBall(x)
	expect.OK(t, second.AddParamGroup([]*wick.Tensor{y}))
	expect.OK(t, checkpoint.Load(path, checkpoint.Parts{"optimizer": second}))
	expect.OK(t, second.Step())
	expect.Values(t, x, 6.25)
	expect.Values(t, y, 11.5)
	expect.Values(t, expect.Must(second.StateDict())["state.0.step"], 2)
}

func TestAReplacedBufferIsKeptAndAnUnknownOneRefused(t *testing.T) {
	x, name := parameter(8, 1), "sum"
	update := func(u optim.Update) error {
		u.Buffers[name] = u.Buffers["sum"].Add(u.Grad)
		return u.Parameter.SubInPlace(u.Buffers["sum"])
	}
	custom := expect.Must(optim.NewCustom([]*wick.Tensor{x}, []string{"sum"}, update,
		optim.WithLR(1)))
	expect.OK(t, errors.Join(custom.Step(), custom.Step()))
	expect.Values(t, x, 5)
	name = "other"
	if err := custom.Step(); !errors.Is(err, wick.ErrValue) {
		t.Errorf("an unknown buffer gave %v", err)
	}
}

func TestAScalerSkipsACustomStepThatOverflows(t *testing.T) {
	scaler := expect.Must(optim.NewGradScaler(optim.WithInitScale(4)))
	x := parameter(8, math.Inf(1))
	custom := newHeavyBall(x)
	expect.OK(t, errors.Join(scaler.Step(custom), scaler.Update()))
	expect.Values(t, x, 8)
	expect.OK(t, errors.Join(custom.ZeroGrad(), scaler.Scale(x).Backward(), scaler.Step(custom)))
	expect.Values(t, x, 7)
}

func TestACustomUpdateFailsCleanly(t *testing.T) {
	errOwn := errors.New("no update")
	var custom *optim.Optimizer
	var act func() error
	parameters := []*wick.Tensor{parameter(1, 1)}
	update := func(optim.Update) error { return act() }
	custom = expect.Must(optim.NewCustom(parameters, nil, update, optim.WithLR(1)))
	act = func() error { return errOwn }
	expect.Fails(t, custom.Step(), errOwn, "no update")
	act = func() error { panic(errOwn) }
	expect.Fails(t, custom.Step(), errOwn, "panicked")
	act = custom.Step
	expect.Fails(t, custom.Step(), wick.ErrValue, "middle of a step")
	act = func() error { return nil }
	expect.OK(t, custom.Step())
	expect.Values(t, expect.Must(custom.StateDict())["state.0.step"], 1)

	_, err := optim.NewCustom(parameters, nil, update)
	expect.Fails(t, err, wick.ErrValue, "lr is missing")
	_, err = optim.NewCustom(parameters, []string{"step"}, update, optim.WithLR(1))
	expect.Fails(t, err, wick.ErrValue, `"step"`)
	_, err = optim.NewCustom(parameters, nil, nil, optim.WithLR(1))
	expect.Fails(t, err, wick.ErrValue, "nil")
}

func TestAnUpdateThatRefersToItsOptimizerIsCollected(t *testing.T) {
	pointer := func() weak.Pointer[optim.Optimizer] {
		var custom *optim.Optimizer
		update := func(optim.Update) error { return expect.Err(custom.LR()) }
		parameters := []*wick.Tensor{parameter(1, 1)}
		custom = expect.Must(optim.NewCustom(parameters, nil, update, optim.WithLR(1)))
		runtime.GC()
		expect.OK(t, custom.Step())
		return weak.Make(custom)
	}()
	for range 10 {
		if runtime.GC(); pointer.Value() == nil {
			return
		}
	}
	t.Error("the optimizer is still alive")
}
