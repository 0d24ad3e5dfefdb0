package nn_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

func ExampleWeightNorm() {
	layer := nn.NewConv1d(2, 8, 3)
	fmt.Println(nn.WeightNorm(layer, "weight"))
	named, _ := nn.NamedParameters(layer)
	for _, parameter := range named {
		fmt.Println(parameter.Name, parameter.Tensor.Shape())
	}
	// Output:
	// <nil>
	// bias [8]
	// parametrizations.weight.original0 [8 1 1]
	// parametrizations.weight.original1 [8 2 3]
}

func ExampleSpectralNorm() {
	layer := nn.NewLinear(2, 2)
	_ = nn.InitConstant(layer.Weight(), 3)
	fmt.Println(nn.SpectralNorm(layer, "weight", nn.WithNPowerIterations(2)))
	fmt.Printf("%.2f\n", expect.Must(wick.Values[float32](nn.EffectiveParameter(layer, "weight"))))
	// Output:
	// <nil>
	// [0.50 0.50 0.50 0.50]
}

func TestANormInAStructIsSavedLoadedAndRemoved(t *testing.T) {
	type critic struct{ Body *nn.Sequential }
	build := func(factor float64) *critic {
		model := &critic{nn.NewSequential(scaling(factor), nn.NewReLU(), scaling(4))}
		expect.OK(t, nn.WeightNorm(model, "body.0.weight", wick.WithDim(-1)))
		expect.OK(t, nn.SpectralNorm(model, "body.2.weight"))
		return model
	}
	path := filepath.Join(t.TempDir(), "critic.safetensors")
	expect.OK(t, nn.Save(build(2), path))
	model := build(-8)
	expect.OK(t, nn.Load(model, path))
	expect.Values(t, model.Body.Forward(one()), 2)
	expect.Fails(t, nn.Quantize(model, wick.Int8), wick.ErrValue, "spectral norm")
	expect.OK(t, nn.RemoveParametrizations(model, ""))
	expect.Same(t, len(expect.Must(nn.StateDict(model))), 2)
	expect.Values(t, model.Body.Forward(one()), 2)
	expect.Fails(t, nn.EffectiveParameter(model, "weight").Err(), wick.ErrValue, "no parameter")
}
