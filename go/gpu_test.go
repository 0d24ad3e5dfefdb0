package wick_test

import (
	"errors"
	"os"
	"testing"

	"example.com/wick"
	"example.com/wick/cuda"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// onEachGPU runs a test in a scope, on the first GPU and on the simulated one, as far as they
// exist.
func onEachGPU(t *testing.T, test func(*testing.T, wick.Device)) {
	for _, name := range []string{"cuda", "sim"} {
		t.Run(name, func(t *testing.T) {
			device := expect.Must(wick.ParseDevice(name))
			_, err := device.Name()
			if err != nil && (device.IsCUDA() || os.Getenv("WICK_PLUGIN_DIR") == "") {
				t.Skip(err)
			}
			expect.OK(t, wick.Scope(func() error { test(t, device); return nil }))
		})
	}
}

func TestTensorsGoToAGPUAndBack(t *testing.T) {
	onEachGPU(t, func(t *testing.T, device wick.Device) {
		x := wick.FromValues([]float32{1, 2}, wick.WithDevice(device))
		expect.Same(t, x.Device().String(), device.String())
		expect.Same(t, expect.Must(wick.DeviceFromCode(device.Code())), device)
		expect.Values(t, x.Mul(x), 1, 4)
		expect.Fails(t, x.Add(x.To(wick.CPU)).Err(), wick.ErrDevice, "different devices")
		read := wick.ReadData(x, func([]float32) error { return nil })
		expect.Fails(t, read, wick.ErrDevice, "not on the CPU")

		pinned := x.To(wick.CPU).PinMemory(wick.WithDevice(device))
		expect.Same(t, pinned.IsPinned(), true)
		expect.OK(t, pinned.CopyFrom(x.Neg(), wick.WithNonBlocking(true)))
		expect.OK(t, wick.Synchronize(device))
		expect.Values(t, pinned, -1, -2)

		x.IndexSelect(0, wick.FromValues([]int64{2}).To(device))
		expect.Fails(t, wick.Synchronize(device), wick.ErrIndex, "index 2 is out of range")
	})
}

func TestStreamsWaitForEachOther(t *testing.T) {
	onEachGPU(t, func(t *testing.T, device wick.Device) {
		usual, side := expect.Must(wick.CurrentStream(device)), expect.Must(wick.NewStream(device))
		x := wick.Ones(wick.Shape{3}, wick.WithDevice(device))
		start := expect.Must(usual.RecordEvent(wick.WithEnableTiming(true)))
		expect.OK(t, side.WaitStream(usual))
		expect.OK(t, side.Do(func() error {
			current := expect.Must(wick.CurrentStream(device))
			expect.Same(t, expect.Must(current.NativeHandle()), expect.Must(side.NativeHandle()))
			x = x.Sum()
			return nil
		}))
		end := expect.Must(side.RecordEvent(wick.WithEnableTiming(true)))
		expect.OK(t, usual.WaitEvent(end))
		expect.Values(t, x, 3)
		expect.OK(t, errors.Join(end.Synchronize(), side.Synchronize()))
		expect.Same(t, expect.Must(end.Query()), true)
		expect.Same(t, expect.Must(start.ElapsedTime(end)) > 0, true)
		expect.Fails(t, usual.WaitEvent(nil), wick.ErrValue, "an event is missing")
	})
}

func TestReplaysEqualEagerStepsUnderAutocast(t *testing.T) {
	onEachGPU(t, func(t *testing.T, device wick.Device) {
		train := func(replays bool) (losses []float32) {
			wick.ManualSeed(1)
			model := nn.NewSequential(nn.NewLinear(4, 8), nn.NewDropout(0.5), nn.NewLinear(8, 1))
			expect.OK(t, nn.To(model, device))
			optimizer := expect.Must(optim.NewAdamW(nn.Parameters(model)))
			schedule := expect.Must(optim.NewOneCycleLR(optimizer, 0.05, 20))
			// The first steps overflow float16.
			scaler := expect.Must(optim.NewGradScaler(optim.WithInitScale(1 << 20)))
			x := wick.RandN(wick.Shape{16, 4}, wick.WithDevice(device))
			loss := wick.Zeros(nil, wick.WithDevice(device))
			step := func() error {
				var now *wick.Tensor
				return errors.Join(optimizer.ZeroGrad(), wick.Autocast(device, func() error {
					y := model.Forward(x)
					expect.Same(t, y.DType(), wick.Float16)
					now = y.Square().Mean()
					return nil
				}), scaler.Scale(now).Backward(), scaler.Step(optimizer), scaler.Update(),
					loss.CopyFrom(now.Detach()))
			}
			if replays {
				graph := expect.Must(wick.NewGraph(device, step))
				defer graph.Free()
				step = graph.Replay
			}
			for range 20 {
				expect.OK(t, errors.Join(step(), schedule.Step()))
				losses = append(losses, expect.Must(wick.Item[float32](loss)))
			}
			expect.Same(t, expect.Must(scaler.State()).Scale < 1<<20, true)
			return losses
		}
		eager := train(false)
		expect.Same(t, train(true), eager)
		expect.Same(t, eager[19] < eager[0]/2, true)

		own := errors.New("the step's own error")
		_, err := wick.NewGraph(device, func() error { return own })
		expect.Fails(t, err, own, "own error")
	})
}

func TestGarbageOnAGPUIsCollected(t *testing.T) {
	onEachGPU(t, func(t *testing.T, device wick.Device) {
		expect.OK(t, wick.ResetPeakMemoryStats(device))
		done := make(chan error)
		// A goroutine of its own is outside the scope.
		go func() {
			var err error
			for range 200 {
				err = errors.Join(
					err,
					wick.Empty(wick.Shape{4 << 20}, wick.WithDevice(device)).Err(),
				)
			}
			done <- err
		}()
		expect.OK(t, <-done)
		expect.Same(
			t,
			expect.Must(wick.ReadMemoryStats(device)).PeakAllocatedBytes < 1600<<20,
			true,
		)
	})
}

func TestAutocastWorksOnTheCPU(t *testing.T) {
	x := wick.Ones(wick.Shape{1, 1})
	expect.OK(t, wick.Autocast(wick.CPU, func() error {
		expect.Same(t, x.MatMul(x).DType(), wick.BFloat16)
		return wick.Autocast(wick.CPU, func() error {
			expect.Same(t, x.MatMul(x).DType(), wick.Float32)
			return nil
		}, wick.WithEnabled(false))
	}))
	err := wick.Autocast(wick.CPU, func() error { return nil }, wick.WithDType(wick.Uint8))
	expect.Fails(t, err, wick.ErrDType, "float16 or bfloat16")
}

func TestTheSwitchesHavePyTorchsDefaults(t *testing.T) {
	for _, s := range []struct {
		get   func() bool
		set   func(bool)
		first bool
	}{
		{cuda.MatmulAllowTF32, cuda.SetMatmulAllowTF32, false},
		{cuda.CuDNNAllowTF32, cuda.SetCuDNNAllowTF32, true},
		{cuda.CuDNNBenchmark, cuda.SetCuDNNBenchmark, false},
		{cuda.CuDNNDeterministic, cuda.SetCuDNNDeterministic, false},
	} {
		expect.Same(t, s.get(), s.first)
		s.set(!s.first)
		expect.Same(t, s.get(), !s.first)
		s.set(s.first)
	}
}
