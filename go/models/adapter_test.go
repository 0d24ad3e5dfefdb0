package models_test

import (
	"errors"
	"os"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/models"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// regressor is a plain struct, so its adapters have no lasting native module around them.
type regressor struct {
	Body *nn.Sequential
	Head struct {
		Out  *nn.Linear
		Gain *wick.Tensor
	}
}

func newRegressor() *regressor {
	seeded := wick.WithGenerator(wick.NewGenerator(1))
	m := &regressor{Body: nn.NewSequential(nn.NewLinear(3, 8, seeded), nn.NewReLU())}
	m.Head.Out = nn.NewLinear(8, 1, seeded)
	m.Head.Gain = wick.Ones(wick.Shape{1}, wick.WithRequiresGrad(true))
	return m
}

func (m *regressor) Forward(x *wick.Tensor) *wick.Tensor {
	return m.Head.Out.Forward(m.Body.Forward(x)).Mul(m.Head.Gain)
}

func TestAStructIsTunedSavedLoadedAndMerged(t *testing.T) {
	model := newRegressor()
	expect.OK(t, nn.AddLoRA(model, wick.WithR(2), nn.WithLoRAAlpha(4), nn.WithModulesToSave("head"),
		nn.WithTargetModules("0", "absent"), wick.WithGenerator(wick.NewGenerator(2))))
	trainable, frozen, err := nn.CountParameters(model)
	if err != nil || trainable != 2*(3+8)+9+1 || frozen != 8*4 {
		t.Fatalf("%d parameters train and %d are frozen: %v", trainable, frozen, err)
	}
	x := wick.FromValues([][]float32{{1, 0, 2}, {0, -1, 1}, {3, 1, 0}})
	y := wick.FromValues([][]float32{{1}, {-2}, {0.5}})
	optimizer := expect.Must(optim.NewAdam(nn.Parameters(model), optim.WithLR(0.03)))
	for range 300 {
		expect.OK(t, optimizer.ZeroGrad())
		expect.OK(t, model.Forward(x).MSELoss(y).Backward())
		expect.OK(t, optimizer.Step())
	}
	folder := t.TempDir()
	expect.OK(t, models.SaveAdapter(model, folder, models.WithBaseModelNameOrPath("regressor")))

	fresh := newRegressor()
	expect.OK(t, models.LoadAdapter(fresh, ".", models.WithFS(os.DirFS(folder))))
	loaded := fresh.Forward(x)
	expect.OK(t, nn.MergeLoRA(fresh))
	for _, output := range []*wick.Tensor{loaded, fresh.Forward(x)} {
		if loss := expect.Must(wick.Item[float64](output.MSELoss(y))); loss > 1e-4 {
			t.Errorf("the loss is %v", loss)
		}
	}
	if expect.Must(nn.StateDict(fresh))["body.0.lora_A.weight"] != nil {
		t.Error("the merged model still has its adapter")
	}
}

func TestAdapterErrorsHaveTheirKinds(t *testing.T) {
	model := newRegressor()
	if err := nn.AddLoRA(model, nn.WithTargetModules("q_proj")); !errors.Is(err, wick.ErrValue) {
		t.Errorf("an unknown layer gives %v", err)
	}
	if err := models.SaveAdapter(model, t.TempDir()); !errors.Is(err, wick.ErrValue) {
		t.Errorf("a model without adapters gives %v", err)
	}
	if err := models.LoadAdapter(model, t.TempDir()); !errors.Is(err, wick.ErrIO) {
		t.Errorf("an empty folder gives %v", err)
	}
}
