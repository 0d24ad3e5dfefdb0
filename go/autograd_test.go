package wick_test

import (
	"errors"
	"io"
	"runtime"
	"testing"
	"time"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

type tensors = []*wick.Tensor

func leaf(value float64) *wick.Tensor { return wick.FromValues(value, wick.WithRequiresGrad(true)) }

func TestAGoFunctionDifferentiatesToAnyOrder(t *testing.T) {
	cube := wick.NewFunction("cube",
		func(ctx *wick.FunctionContext, x tensors) (tensors, error) {
			expect.Same(t, ctx.NeedsInputGrad, []bool{true, false})
			ctx.Saved = x[:1]
			return tensors{x[0].Pow(3)}, nil
		},
		func(ctx *wick.FunctionContext, grads tensors) (tensors, error) {
			return tensors{ctx.Saved[0].Square().Mul(3).Mul(grads[0]), nil}, nil
		})
	x := leaf(2)
	y := expect.Must(cube.Apply(x, nil))
	for _, want := range []float64{12, 12, 6} {
		y = expect.Must(wick.Grad(y, tensors{x}, wick.WithCreateGraph(true)))
		expect.Values(t, y[0], want)
	}
	expect.Same(
		t,
		expect.Must(wick.Grad(tensors{leaf(1).Exp()}, tensors{x}, wick.WithAllowUnused(true))),
		tensors{nil},
	)
}

func TestHooksReplaceGradientsUntilRemoved(t *testing.T) {
	x := leaf(1)
	hook := expect.Must(x.RegisterHook(func(g *wick.Tensor) *wick.Tensor { return g.Mul(10) }))
	expect.OK(t, wick.Scope(func() error { return x.Mul(2).Backward() }))
	hook.Remove()
	hook.Remove()
	expect.OK(t, x.Backward(wick.WithGradient(wick.FromValues(3.0))))
	expect.Values(t, x.Grad(), 23)
}

func TestAFailureInACallbackIsTheCallersError(t *testing.T) {
	backwardWith := func(hook func(*wick.Tensor) *wick.Tensor) error {
		x := leaf(1)
		expect.Must(x.RegisterHook(hook))
		return x.Exp().Backward()
	}
	expect.Fails(
		t,
		backwardWith(func(*wick.Tensor) *wick.Tensor { panic(io.ErrClosedPipe) }),
		io.ErrClosedPipe,
		"panicked",
	)
	expect.Fails(
		t,
		backwardWith(func(g *wick.Tensor) *wick.Tensor { return g.Reshape(9) }),
		wick.ErrShape,
		"reshape",
	)
	mine := errors.New("mine")
	failing := wick.NewFunction(
		"failing",
		func(*wick.FunctionContext, tensors) (tensors, error) { return nil, mine },
		nil,
	)
	expect.Fails(t, expect.Err(failing.Apply(leaf(1))), mine, "mine")
	expect.Fails(
		t,
		expect.Err(wick.NewFunction("empty", nil, nil).Apply()),
		wick.ErrValue,
		"forward",
	)
}

func TestAHookEndsWithItsTensor(t *testing.T) {
	ended := make(chan struct{})
	expect.OK(t, wick.Scope(func() error {
		captured := new([64]int)
		runtime.AddCleanup(captured, func(int) { close(ended) }, 0)
		return expect.Err(
			leaf(1).RegisterHook(func(g *wick.Tensor) *wick.Tensor { return g.Add(captured[0]) }),
		)
	}))
	runtime.GC()
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("the hook is still held")
	}
}

func TestACheckpointRepeatsItsDrawsAfterItsScopeHasEnded(t *testing.T) {
	weight := wick.Ones(wick.Shape{8}, wick.WithRequiresGrad(true))
	calls := 0
	y := wick.Tidy(func() *wick.Tensor {
		return wick.Ones(wick.Shape{8}).Checkpoint(func(x *wick.Tensor) *wick.Tensor {
			calls++
			return weight.Mul(x.Mul(wick.RandLike(x)))
		})
	})
	expect.OK(t, y.Sum().Backward())
	expect.Values(t, weight.Grad(), expect.Must(wick.Values[float64](y))...)
	expect.Same(t, calls, 2)

	_, err := wick.Checkpoint(func(x []*wick.Tensor) ([]*wick.Tensor, error) {
		return []*wick.Tensor{x[0], x[1].Reshape(3)}, nil
	}, y, y)
	expect.Fails(t, err, wick.ErrShape, "reshape")
}

func TestGradCheckFindsAWrongGradient(t *testing.T) {
	x := []*wick.Tensor{wick.FromValues([]float64{0.5, 2}, wick.WithRequiresGrad(true))}
	cube := func(in []*wick.Tensor) *wick.Tensor { return in[0].Pow(3) }
	expect.OK(t, wick.GradCheck(cube, x))
	expect.OK(t, wick.GradGradCheck(cube, x))
	halved := func(in []*wick.Tensor) *wick.Tensor { return in[0].Mul(in[0].Detach()) }
	expect.Fails(t, wick.GradCheck(halved, x), wick.ErrAutograd, "gradcheck")
	expect.OK(t, wick.GradCheck(halved, x, wick.WithAtol(3)))
}

func TestEnableGradUndoesNoGrad(t *testing.T) {
	x := wick.FromValues(3.0, wick.WithRequiresGrad(true))
	expect.OK(t, wick.NoGrad(func() error {
		return wick.EnableGrad(func() error { return x.Mul(x).Backward() })
	}))
	expect.Values(t, x.Grad(), 6)
}
