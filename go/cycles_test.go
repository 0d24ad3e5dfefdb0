package wick_test

import (
	"runtime"
	"testing"
	"weak"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/distributed"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// hook doubles the gradient of x. It refers to the owner.
func (o *owner) hook(x *wick.Tensor) *wick.Tensor {
	expect.Must(x.RegisterHook(func(g *wick.Tensor) *wick.Tensor {
		runtime.KeepAlive(o)
		return g.Mul(2)
	}))
	return x
}

func (o *owner) square(x *wick.Tensor) *wick.Tensor {
	runtime.KeepAlive(o)
	return x.Mul(x)
}

// Each of these returns something that leads natively to a callback which refers to the owner.
var cycles = map[string]func(o *owner) any{
	"its own tensor": func(o *owner) any { return o.hook(leaf(1).Exp()) },
	"a result":       func(o *owner) any { return o.hook(leaf(1).Exp()).Mul(3).Sum() },
	"an earlier result": func(o *owner) any {
		x := leaf(1)
		y := x.Exp()
		o.hook(x)
		return y
	},
	"a view":        func(o *owner) any { return o.hook(leaf(1).Exp()).Reshape(1) },
	"a second name": func(o *owner) any { return o.hook(leaf(1)).Share() },
	"a frozen leaf": func(o *owner) any {
		x := o.hook(leaf(1))
		return []any{x, x.SetRequiresGrad(false)}
	},
	"a gradient with a graph": func(o *owner) any {
		x := o.hook(leaf(1))
		return []any{x, x.Mul(x).Backward(wick.WithCreateGraph(true))}
	},
	"a layer": func(o *owner) any {
		layer := nn.NewLinear(1, 1)
		o.hook(layer.Weight())
		return layer
	},
	"a layer that was cast": func(o *owner) any {
		layer := nn.NewLinear(1, 1)
		o.hook(layer.Weight())
		return []any{layer, nn.ToType(layer, wick.Float64)}
	},
	"tied layers in a sequence": func(o *owner) any {
		first, second := nn.NewLinear(1, 1), nn.NewLinear(1, 1)
		err := second.SetWeight(o.hook(first.Weight()))
		return []any{nn.NewSequential(first, second, first), err}
	},
	"an optimizer and its schedule": func(o *owner) any {
		x := o.hook(leaf(1))
		optimizer := expect.Must(optim.NewAdamW(tensors{x}))
		return []any{x.Backward(), optimizer.Step(), expect.Must(optim.NewStepLR(optimizer, 1))}
	},
	"a data-parallel wrapper": func(o *owner) any {
		layer := nn.NewLinear(1, 1)
		o.hook(layer.Weight())
		return expect.Must(distributed.NewDataParallel(layer))
	},
	"a loader": func(o *owner) any {
		return expect.Must(data.NewLoader(data.Tensors{o.hook(leaf(1).Reshape(1))}))
	},
	"a function's result": func(o *owner) any {
		return expect.Must(wick.NewFunction("same", o.same, o.same).Apply(leaf(1)))[0].Exp()
	},
	"a checkpoint's result": func(o *owner) any {
		twice := func(x *wick.Tensor) *wick.Tensor { return x.Checkpoint(o.square).Exp() }
		return leaf(1).Checkpoint(twice).Sum()
	},
}

func TestACycleThroughTheGraphIsGarbageExactlyWhenItIsUnreachable(t *testing.T) {
	for name, build := range cycles {
		o := &owner{}
		held := build(o)
		o.held = held
		reference := weak.Make(o)
		abi.Collect()
		abi.Collect()
		if reference.Value() == nil {
			t.Errorf("a callback was dropped while %s could call it", name)
		}
		runtime.KeepAlive(held)
		abi.Collect()
		if reference.Value() != nil {
			t.Errorf("a callback that refers to %s is still held", name)
		}
	}
}

func TestHooksRunWhileOtherGoroutinesCollect(t *testing.T) {
	shared := nn.NewLinear(1, 1, nn.WithBias(false))
	(&owner{}).hook(shared.Weight())
	expect.OK(t, shared.Weight().SetValues(3))
	inParallel(4, func(worker int) {
		for i := range 60 {
			if worker == 0 {
				abi.Collect()
				continue
			}
			o := &owner{}
			x := wick.FromValues([]float32{1}, wick.WithRequiresGrad(true))
			y := shared.Forward(o.hook(x.Mul(5)).Checkpoint(o.square))
			o.held = y
			if i%8 == 0 {
				abi.Collect()
			}
			// The derivative of 3(5x)^2 is 150, and the hook doubles it.
			expect.Values(t, expect.Must(wick.Grad(tensors{y}, tensors{x}))[0], 300)
		}
	})
}

func TestTensorsThatOnlyTheirOwnCallbacksReferToStayBounded(t *testing.T) {
	x := wick.Ones(wick.Shape{1 << 18}, wick.WithRequiresGrad(true))
	t.Run("hook", func(t *testing.T) {
		expectBoundedMemory(t, 600, func() {
			y := x.Mul(2)
			expect.Must(y.RegisterHook(func(g *wick.Tensor) *wick.Tensor { return g.Mul(y) }))
		})
	})
	hook := func(y *wick.Tensor) *wick.Tensor {
		expect.Must(y.RegisterHook(func(g *wick.Tensor) *wick.Tensor { return g.Mul(y) }))
		return y
	}
	t.Run("chain", func(t *testing.T) {
		expectBoundedMemory(t, 60, func() {
			y := x
			for range 12 {
				y = hook(y.Mul(2))
			}
		})
	})
	t.Run("in place", func(t *testing.T) {
		expectBoundedMemory(t, 600, func() { expect.OK(t, hook(x.Mul(2)).AddInPlace(1)) })
	})
	t.Run("tiny", func(t *testing.T) {
		one := wick.Ones(nil, wick.WithRequiresGrad(true))
		expectBoundedMemory(t, 120_000, func() { hook(one.Mul(2)) })
	})
	t.Run("Go memory", func(t *testing.T) {
		one := wick.Ones(nil, wick.WithRequiresGrad(true))
		heap := func() int {
			var stats runtime.MemStats
			runtime.ReadMemStats(&stats)
			return int(stats.HeapAlloc)
		}
		most := mostGrowth(t, heap, 1000, func() {
			o := &owner{}
			o.held = []any{o.hook(one.Mul(2)), make([]byte, 1<<20)}
		})
		if most > 300<<20 {
			t.Errorf("the heap grew by %d bytes", most)
		}
	})
	t.Run("function", func(t *testing.T) {
		expectBoundedMemory(t, 600, func() {
			var y []*wick.Tensor
			pass := func(_ *wick.FunctionContext, in []*wick.Tensor) ([]*wick.Tensor, error) {
				if y == nil {
					return []*wick.Tensor{in[0].Exp(), in[0].Neg()}, nil
				}
				return []*wick.Tensor{in[0].Mul(y[0])}, nil
			}
			y = expect.Must(wick.NewFunction("exp", pass, pass).Apply(x))
		})
	})
}

func TestAHookOutlivesCollectionsWhileAnythingCanCallIt(t *testing.T) {
	x := wick.FromValues([]float32{3}, wick.WithRequiresGrad(true))
	hooked := func() *wick.Tensor {
		y := x.Mul(2)
		expect.Must(y.RegisterHook(func(g *wick.Tensor) *wick.Tensor { return g.Mul(y) }))
		return y
	}
	downstream, itself := hooked().Sum(), hooked()
	// This much garbage starts several collections.
	for range 300 {
		wick.Empty(wick.Shape{1 << 18})
	}
	expect.OK(t, downstream.Backward())
	expect.OK(t, itself.Backward())
	expect.Values(t, x.Grad(), 24)
}
