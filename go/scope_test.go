package wick_test

import (
	"context"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

func stats() wick.MemoryStats { return expect.Must(wick.ReadMemoryStats(wick.CPU)) }

func residentBytes() int {
	fields := strings.Fields(string(expect.Must(os.ReadFile("/proc/self/statm"))))
	return expect.Must(strconv.Atoi(fields[1])) * os.Getpagesize()
}

func settledBytes() int {
	debug.FreeOSMemory()
	return residentBytes()
}

func inParallel(count int, body func(i int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Add(1)
		go func() {
			defer group.Done()
			body(i)
		}()
	}
	group.Wait()
}

func TestTidyHandsResultsOneScopeOutward(t *testing.T) {
	outside := wick.Ones(nil)
	var results []*wick.Tensor
	expect.OK(t, wick.Scope(func() (err error) {
		var temporary *wick.Tensor
		results, err = wick.TidyAll(func() []*wick.Tensor {
			temporary = outside.Add(1)
			return []*wick.Tensor{temporary.Contiguous(), nil, outside}
		})
		expect.Fails(t, temporary.Err(), wick.ErrFreed, "by the end of its Scope")
		expect.Values(t, results[0], 2)
		return err
	}))
	expect.Fails(t, results[0].Err(), wick.ErrFreed, "Scope")
	expect.Values(t, outside, 1)
}

func TestBlocksReportFailuresOnceAndRestoreTheThread(t *testing.T) {
	bad := func() *wick.Tensor { return wick.Ones(wick.Shape{2}).Reshape(3) }
	expect.OK(t, wick.Scope(func() error {
		expect.Fails(t, wick.Tidy(bad).Exp().Err(), wick.ErrShape, "scope_test.go")
		expect.Fails(
			t,
			wick.NoGrad(func() error { bad().Shape(); return nil }),
			wick.ErrShape,
			"reshape",
		)
		return nil
	}))
	expect.Fails(
		t,
		wick.Scope(func() error { wick.Tidy(bad); return nil }),
		wick.ErrShape,
		"reshape",
	)

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	defer func() {
		expect.Same(t, recover(), any("mine"))
		expect.Same(t, wick.IsGradEnabled(), true)
	}()
	_ = wick.NoGrad(func() error { panic("mine") })
}

func TestABlockCountsAReturnedErrorAsReadAndAFailedLayerOnlyOnceItIsUsed(t *testing.T) {
	expect.OK(t, wick.Scope(func() error {
		_ = wick.Ones(nil).AddInPlace(wick.Ones(wick.Shape{2}))
		nn.NewLinear(-1, 1)
		return nil
	}))
	used := wick.Scope(func() error { nn.NewLinear(-1, 1).Forward(wick.Ones(nil)); return nil })
	expect.Fails(t, used, wick.ErrShape, "Linear")
}

func TestInferStopsWhileItRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	err := wick.Infer(ctx, func() error {
		x := wick.Ones(nil)
		cancel()
		for {
			if err := x.AddInPlace(1); err != nil {
				return err
			}
		}
	})
	expect.Fails(t, err, context.Canceled, "add_")
	expect.Fails(t, err, wick.ErrCancelled, "add_")
}

func TestAFreeThatRacesWithAUseIsAnErrorAtWorst(t *testing.T) {
	for range 2000 {
		x := wick.Ones(wick.Shape{5000})
		inParallel(3, func(i int) {
			if i > 0 {
				x.Free()
				return
			}
			total, err := wick.Item[int](x.Sum())
			if total != 5000 && !errors.Is(err, wick.ErrFreed) {
				t.Errorf("got %v and %v", total, err)
			}
		})
	}
}

func expectFlatMemory(t *testing.T, count int, body func()) {
	t.Helper()
	for range count / 10 {
		body()
	}
	before, handles := settledBytes(), stats().LiveHandles
	for range count {
		body()
	}
	if growth := settledBytes() - before; growth > 3<<20 || stats().LiveHandles > handles {
		t.Errorf("memory grew by %d bytes, and handles by %d", growth, stats().LiveHandles-handles)
	}
}

func trainer(t *testing.T, generator *wick.Generator) (step func(), model *nn.Sequential) {
	random := wick.WithGenerator(generator)
	model = nn.NewSequential(nn.NewLinear(4, 8, random), nn.NewReLU(), nn.NewLinear(8, 2, random))
	optimizer := expect.Must(optim.NewAdamW(nn.Parameters(model)))
	return func() {
		err := wick.Scope(func() error {
			loss := model.Forward(wick.RandN(wick.Shape{3, 4}, random)).Square().Mean()
			return errors.Join(optimizer.ZeroGrad(), loss.Backward(), optimizer.Step())
		})
		if err != nil {
			t.Error(err)
		}
	}, model
}

func TestMemoryStaysFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures the process")
	}
	step, _ := trainer(t, nil)
	expectFlatMemory(t, 100_000, step)
	expect.OK(t, wick.Scope(func() error {
		expectFlatMemory(t, 1_000_000, func() {
			x := wick.Empty(wick.Shape{2, 3})
			x.Permute(1, 0).Free()
			x.Free()
		})
		return nil
	}))
}

func TestCarelessCodeStaysBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it measures the process")
	}
	most := 0
	for range 20_000 {
		wick.Ones(wick.Shape{1 << 20}).Must()
		most = max(most, residentBytes())
	}
	t.Logf("at most %d MB", most/1e6)
	if most > 500e6 {
		t.Errorf("the process grew to %d bytes", most)
	}
}

func TestManyGoroutinesGetTheSerialResult(t *testing.T) {
	model := nn.NewSequential(
		nn.NewConv2d(3, 32, 3),
		nn.NewBatchNorm2d(32),
		nn.NewReLU(),
		nn.NewFlatten(),
		nn.NewLinear(32*22*22, 10),
	)
	expect.OK(t, nn.ForInference(model))
	x := wick.RandN(wick.Shape{6, 3, 24, 24})
	serial := expect.Must(model.Forward(x).Bytes())
	trained := func() []byte {
		step, learner := trainer(t, wick.NewGenerator(1))
		for range 50 {
			step()
		}
		return expect.Must(nn.Parameters(learner)[0].Bytes())
	}
	weights := trained()
	before := stats().AllocatedBytes

	inParallel(220, func(i int) {
		if i%11 == 0 {
			expect.Same(t, trained(), weights)
			return
		}
		for range 5 {
			expect.Same(t, wick.Infer(t.Context(), func() error {
				expect.Same(t, expect.Must(model.Forward(x).Bytes()), serial)
				return nil
			}), nil)
		}
	})
	// Threads keep no buffers, and have no pools of their own.
	if growth := stats().AllocatedBytes - before; growth > 2<<20 {
		t.Errorf("native memory grew by %d bytes", growth)
	}
	goThreads, _ := runtime.ThreadCreateProfile(nil)
	if all := len(
		expect.Must(os.ReadDir("/proc/self/task")),
	); all > goThreads+expect.Must(
		wick.NumThreads(),
	) {
		t.Errorf("there are %d threads, of which Go made %d", all, goThreads)
	}
}
