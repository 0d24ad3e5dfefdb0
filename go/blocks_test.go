package wick_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

// later starts a goroutine now, and returns a function that makes it run body.
func later(body func()) (run func()) {
	start, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		<-start
		body()
	}()
	return func() {
		close(start)
		<-done
	}
}

func TestAChildOfNoGradRecordsNothing(t *testing.T) {
	// The target 3x is a constant, so the gradient of (x - 3x)^2 is 2(x - 3x) = -4, and not 8.
	x := leaf(1)
	var target *wick.Tensor
	expect.OK(t, wick.NoGrad(func() error {
		later(func() { target = x.Mul(3) })()
		return nil
	}))
	expect.OK(t, x.Sub(target).Pow(2).Backward())
	expect.Values(t, x.Grad(), -4)
}

func TestAChildKeepsItsModesForLifeAndIsToldWhy(t *testing.T) {
	var run func()
	child := func() {
		x := wick.Ones(wick.Shape{2, 2}, wick.WithRequiresGrad(true))
		expect.Same(t, x.MatMul(x).DType(), wick.BFloat16)
		later(func() {
			expect.Fails(t, x.Sum().Backward(), wick.ErrAutograd,
				"started inside Infer, so it records no gradients: wrap its work in EnableGrad")
		})()
		expect.OK(t, wick.EnableGrad(func() error { return x.Sum().Backward() }))
		expect.Values(t, x.Grad(), 1, 1, 1, 1)
		pprof.Do(t.Context(), pprof.Labels("user", "mine"), func(context.Context) {
			expect.Same(t, wick.IsGradEnabled(), false)
		})
	}
	expect.OK(t, wick.Infer(t.Context(), func() error {
		return wick.Autocast(wick.CPU, func() error { run = later(child); return nil })
	}))
	runtime.GC()
	run()
	// Some of these take over the runtime's records of the children.
	inParallel(100, func(int) { expect.Same(t, wick.IsGradEnabled(), true) })
}

func TestADeadlineReachesAChildOnlyWhileItsBlockIsOpen(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancelled, ended, done := make(chan struct{}), make(chan struct{}), make(chan struct{})
	expect.OK(t, wick.Cancellable(ctx, func() error {
		go func() {
			defer close(done)
			// A block of the child's own must not keep the deadline either.
			expect.OK(t, wick.Infer(t.Context(), func() error {
				cancel()
				for x := wick.Ones(nil); !errors.Is(x.AddInPlace(1), wick.ErrCancelled); {
					runtime.Gosched()
				}
				close(cancelled)
				<-ended
				return wick.Ones(nil).AddInPlace(1)
			}))
		}()
		<-cancelled
		return nil
	}))
	close(ended)
	<-done
}

func TestAChildIsInNoScopeAndInitialisesItsLayers(t *testing.T) {
	var x *wick.Tensor
	generator := wick.NewGenerator(1)
	expect.OK(t, wick.Infer(t.Context(), func() error {
		return nn.SkipInit(func() error {
			return wick.NoGrad(func() error {
				later(func() {
					x = wick.Ones(nil)
					x.Reshape(2)
					nn.NewLinear(2, 2, wick.WithGenerator(generator))
				})()
				return nil
			})
		})
	}))
	expect.Values(t, x, 1)
	expect.Same(t, expect.Must(generator.State()).Offset > 0, true)
}

func TestAnIteratorIsPulledInsideAndOutsideBlocks(t *testing.T) {
	rows := data.Tensors{wick.Arange(0, 3, 1)}
	next, stop := iter.Pull2(expect.Must(data.NewLoader(rows)).All(t.Context()))
	defer stop()
	pull := func(want float64) error {
		batch, err, _ := next()
		expect.Values(t, batch[0], want)
		return err
	}
	expect.OK(t, pull(0))
	expect.OK(t, wick.Scope(func() error { return pull(1) }))
	expect.OK(t, wick.NoGrad(func() error { return pull(2) }))
}

func TestAGoexitInAHookEndsOnlyItsOwnGoroutine(t *testing.T) {
	handles := stats().LiveHandles
	w := leaf(2)
	for range 50 {
		later(func() {
			_ = wick.Scope(func() error {
				defer func() { expect.Same(t, wick.IsGradEnabled(), true) }()
				y := w.Mul(3)
				hook := expect.Must(y.RegisterHook(func(*wick.Tensor) *wick.Tensor {
					_ = wick.NoGrad(func() error { runtime.Goexit(); return nil })
					return nil
				}))
				defer hook.Remove()
				t.Errorf("Backward has returned %v", y.Backward())
				return nil
			})
		})()
	}
	inParallel(50, func(int) {
		x := leaf(3)
		y := x.Mul(x)
		expect.OK(t, y.Backward())
		gradient := x.Grad()
		expect.Values(t, gradient, 6)
		data.Batch{x, y, gradient}.Free()
	})
	w.Free()
	expect.Same(t, stats().LiveHandles <= handles, true)
}

type exiting struct{}

func (exiting) Len() int { return 4 }

func (exiting) Get(int, *wick.Generator) (data.Batch, error) {
	runtime.Goexit()
	return nil, nil
}

func TestAGoexitInALoadersWorkerIsAnError(t *testing.T) {
	loader := expect.Must(data.NewLoader(exiting{}, data.WithNumWorkers(2)))
	defer loader.Free()
	if _, err := loader.Next(t.Context()); err == nil || !strings.Contains(err.Error(), "Goexit") {
		t.Errorf("got %v", err)
	}
}

func TestAChildOfACallbackHasTheCallbacksMode(t *testing.T) {
	forward := func(_ *wick.FunctionContext, x []*wick.Tensor) ([]*wick.Tensor, error) {
		later(func() { expect.Same(t, x[0].Mul(2).RequiresGrad(), false) })()
		return []*wick.Tensor{x[0].Mul(2)}, nil
	}
	expect.Must(wick.NewFunction("double", forward, nil).Apply(leaf(1)))
}

func TestACallbackMayGrowTheStackUnderACall(t *testing.T) {
	var deep func(int) int
	deep = func(depth int) int {
		if depth == 0 {
			return len(wick.Ones(wick.Shape{3}).Checkpoint((*wick.Tensor).Exp).Shape())
		}
		return deep(depth-1) + 1
	}
	later(func() {
		y := leaf(2).Checkpoint(func(x *wick.Tensor) *wick.Tensor { return x.Mul(deep(20_000)) })
		expect.Values(t, y, 40_002)
	})()
}

// labelsOf returns the labels that a goroutine profile shows for the goroutine with that marker.
func labelsOf(t *testing.T, marker string) string {
	var profile bytes.Buffer
	expect.OK(t, pprof.Lookup("goroutine").WriteTo(&profile, 1))
	lines := strings.Split(profile.String(), "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, marker) })
	return strings.TrimPrefix(lines[at], "# labels: ")
}

func TestTheProgramsLabelsSurviveABlock(t *testing.T) {
	pprof.Do(t.Context(), pprof.Labels("user", "mine"), func(context.Context) {
		expect.OK(t, wick.NoGrad(func() error {
			expect.Same(t, labelsOf(t, `"mine"`), `{"user":"mine", "wick":"NoGrad"}`)
			return nil
		}))
		expect.Same(t, labelsOf(t, `"mine"`), `{"user":"mine"}`)
	})
}

func TestABlockSurvivesTheProgramsLabels(t *testing.T) {
	x := leaf(1)
	expect.OK(t, wick.NoGrad(func() error {
		pprof.Do(t.Context(), pprof.Labels("wick", "mine"), func(context.Context) {
			expect.Same(t, x.Mul(2).RequiresGrad(), false)
		})
		expect.Same(t, x.Mul(2).RequiresGrad(), false)
		return nil
	}))
	pprof.Do(t.Context(), pprof.Labels("wick", "NoGrad"), func(context.Context) {
		expect.Same(t, x.Mul(2).RequiresGrad(), true)
	})
}

func TestBlocksRunUnderTheCPUProfiler(t *testing.T) {
	if pprof.StartCPUProfile(io.Discard) != nil {
		t.Skip("the tests are being profiled already")
	}
	defer pprof.StopCPUProfile()
	x := wick.Ones(wick.Shape{128, 128}, wick.WithRequiresGrad(true))
	inParallel(4, func(int) {
		for range 200 {
			expect.OK(t, wick.Infer(t.Context(), func() error {
				later(func() { expect.Same(t, x.Checkpoint(x.MatMul).RequiresGrad(), false) })()
				return nil
			}))
		}
		runtime.GC()
	})
}
