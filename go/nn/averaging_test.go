package nn_test

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"testing"

	"example.com/wick"
	"example.com/wick/checkpoint"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

func ExampleAveragedModel() {
	model := nn.NewLinear(1, 1)
	averaged, _ := nn.NewAveragedModel(model, nn.WithEMADecay(0.75))
	for _, weight := range []float64{8, 4} {
		// An optimizer's step would go here.
		_ = nn.InitConstant(model.Weight(), weight)
		_ = averaged.UpdateParameters(model)
	}
	fmt.Println(wick.Item[float32](averaged.Module.Weight()))
	// Output: 7 <nil>
}

func TestAnAverageResumesUnderPyTorchsKeys(t *testing.T) {
	model, path := scaling(0), filepath.Join(t.TempDir(), "run.safetensors")
	follow := func(averaged *nn.AveragedModel[*nn.Linear], value float64) {
		fill(model, value)
		expect.OK(t, wick.Scope(func() error { return averaged.UpdateParameters(model) }))
	}
	first := expect.Must(nn.NewAveragedModel(model))
	follow(first, 1)
	follow(first, 2)
	keys := slices.Sorted(maps.Keys(expect.Must(nn.StateDict(first))))
	expect.Same(t, keys, []string{"module.weight", "n_averaged"})
	expect.OK(t, checkpoint.Save(path, checkpoint.Parts{"swa": first}))
	second := expect.Must(nn.NewAveragedModel(model))
	expect.OK(t, checkpoint.Load(path, checkpoint.Parts{"swa": second}))
	follow(second, 9)
	expect.Values(t, second.Module.Forward(one()), 4)
	expect.Values(t, second.NAveraged, 3)
}

func TestUpdateBNRunsInTrainingModeWithoutGradients(t *testing.T) {
	custom := &gained{Gain: nn.NewParameter(one())}
	model := nn.NewSequential(custom, nn.NewBatchNorm1d(1))
	expect.OK(t, nn.Eval(model))
	mean := expect.Must(nn.StateDict(model))["1.running_mean"]
	expect.OK(t, nn.UpdateBN(model, func() error {
		expect.Same(t, custom.Training(), true)
		return wick.Scope(func() error {
			y := model.Forward(wick.FromValues([][]float32{{2}, {4}}))
			expect.Same(t, y.RequiresGrad(), false)
			return nil
		})
	}))
	expect.Values(t, mean, 3)
	mine := errors.New("mine")
	expect.Fails(t, nn.UpdateBN(model, func() error { panic(mine) }), mine, "mine")
	expect.Values(t, mean, 3)
	expect.Same(t, custom.Training(), false)
}
