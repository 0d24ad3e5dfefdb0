package checkpoint_test

import (
	"context"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/checkpoint"
	"example.com/wick/data"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

type run struct {
	model     *nn.Sequential
	optimizer *optim.Optimizer
	schedule  *optim.LRScheduler
	loader    *data.Loader
	noise     *wick.Generator
	own       checkpoint.Values
}

func newRun(seed uint64) *run {
	wick.ManualSeed(seed)
	r := &run{noise: wick.NewGenerator(seed), own: checkpoint.Values{}}
	r.model = nn.NewSequential(nn.NewLinear(1, 6), nn.NewDropout(0.5), nn.NewLinear(6, 1))
	r.optimizer = expect.Must(optim.NewAdam(nn.Parameters(r.model)))
	r.schedule = expect.Must(optim.NewExponentialLR(r.optimizer, 0.9))
	examples := data.Tensors{wick.FromValues([][]float32{{1}, {2}, {3}, {4}, {5}})}
	r.loader = expect.Must(data.NewLoader(examples, data.WithBatchSize(2), data.WithShuffle(true)))
	return r
}

func (r *run) parts() checkpoint.Parts {
	return checkpoint.Parts{
		"model": r.model, "optimizer": r.optimizer, "schedule": r.schedule,
		"loader": r.loader, "noise": r.noise, "own": r.own,
	}
}

// train runs to the end of the second epoch, or for that many steps.
func (r *run) train(t *testing.T, steps int) []float32 {
	for expect.Must(r.loader.Epoch()) < 2 && steps != 0 {
		for batch, err := range r.loader.All(context.Background()) {
			expect.OK(t, err)
			x := batch[0].Add(wick.RandN(wick.Shape{1}, wick.WithGenerator(r.noise)))
			expect.OK(t, r.optimizer.ZeroGrad())
			expect.OK(t, r.model.Forward(x).Square().Mean().Backward())
			expect.OK(t, r.optimizer.Step())
			expect.OK(t, r.schedule.Step())
			if steps--; steps == 0 {
				break
			}
		}
	}
	return expect.Must(wick.Values[float32](nn.Parameters(r.model)[0]))
}

func TestARunThatIsResumedAnywhereEndsTheSame(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.safetensors")
	want := newRun(1).train(t, -1)
	for stop := 1; stop <= 6; stop++ {
		first := newRun(1)
		first.train(t, stop)
		first.own["stop"] = wick.FromValues([]int{stop})
		expect.OK(t, checkpoint.Save(path, first.parts()))

		second := newRun(2)
		second.own["stale"] = wick.FromValues([]int{0})
		expect.Must(second.loader.Next(context.Background()))
		expect.OK(t, checkpoint.Load(path, second.parts()))
		expect.Same(t, second.train(t, -1), want)
		expect.Same(t, len(second.own), 1)
		expect.Values(t, second.own["stop"], float64(stop))
	}
}

func TestMistakesAreNamed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.safetensors")
	r := newRun(1)
	expect.Fails(t, checkpoint.Load(path, r.parts()), wick.ErrIO, "run.safetensors")
	expect.Fails(t, checkpoint.Save(path, checkpoint.Parts{"step": 3}), wick.ErrValue, `"step"`)
	var none *optim.Optimizer
	expect.Fails(t, checkpoint.Save(path, checkpoint.Parts{"o": none}), wick.ErrValue, `"o"`)
	expect.OK(t, checkpoint.Save(path, checkpoint.Parts{"model": r.model}))
	expect.Fails(t, checkpoint.Load(path, r.parts()), wick.ErrValue, `no part "loader"`)
}
