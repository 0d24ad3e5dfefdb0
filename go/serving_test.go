package wick_test

import (
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

func expectFewThreads(t *testing.T, body func()) {
	t.Helper()
	threads := pprof.Lookup("threadcreate")
	before := threads.Count()
	body()
	if made := threads.Count() - before; made >= 40+2*runtime.GOMAXPROCS(0) {
		t.Errorf("%d threads were made", made)
	}
}

func TestGoroutinesThatWaitInsideBlocksHoldNoThreads(t *testing.T) {
	count := 10_000
	if testing.Short() {
		count = 1000
	}
	var entered sync.WaitGroup
	entered.Add(count)
	expectFewThreads(t, func() {
		inParallel(count, func(int) {
			expect.OK(t, wick.Infer(t.Context(), func() error {
				x := wick.Ones(nil)
				entered.Done()
				entered.Wait()
				return x.Add(x).Err()
			}))
		})
	})
}

func TestManyCallersOfLayersHoldFewThreads(t *testing.T) {
	layer, adapter := nn.NewLinear(256, 256), nn.NewLinear(256, 256)
	expect.Must(layer.RegisterForwardHook(func(_ tensors, y *wick.Tensor) *wick.Tensor {
		return y.Checkpoint(adapter.Forward)
	}))
	x := wick.Ones(wick.Shape{64, 256})
	expectFewThreads(t, func() {
		inParallel(1000, func(int) {
			expect.OK(t, wick.Infer(t.Context(), func() error { return layer.Forward(x).Err() }))
		})
	})
}

func TestTheOpsBetweenLayersHoldFewThreads(t *testing.T) {
	layer := nn.NewLinear(256, 256)
	expectFewThreads(t, func() {
		inParallel(300, func(int) {
			expect.OK(t, wick.Infer(t.Context(), func() error {
				x := layer.Forward(wick.Ones(wick.Shape{256, 256}))
				return layer.Forward(x.Sin()).Cos().Err()
			}))
		})
	})
}

func TestAHookMayWaitForAnotherGoroutinesLayer(t *testing.T) {
	layer, other := nn.NewReLU(), nn.NewTanh()
	expect.Must(layer.RegisterForwardHook(func(_ tensors, y *wick.Tensor) (z *wick.Tensor) {
		later(func() { z = other.Forward(y) })()
		return z
	}))
	inParallel(2*runtime.GOMAXPROCS(0), func(int) {
		expect.Values(t, layer.Forward(wick.FromValues(-1.0)), 0)
	})
}

func TestCallersOfAHookedWeightHoldFewThreadsDuringCollections(t *testing.T) {
	weight := (&owner{}).hook(leaf(0))
	expectFewThreads(t, func() {
		inParallel(500, func(i int) {
			for range 10 {
				if i == 0 {
					abi.Collect()
				}
				expect.Values(t, weight.Exp(), 1)
				runtime.Gosched()
			}
		})
	})
}
