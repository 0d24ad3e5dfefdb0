package nn_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

type gate struct {
	nn.Mode
	Gain  *wick.Tensor
	Calls *wick.Tensor `wick:",buffer"`
}

func newGate() *gate {
	return &gate{Gain: nn.NewParameter(wick.Ones(nil)), Calls: wick.FromValues(0).Keep()}
}

func (g *gate) Forward(x *wick.Tensor) *wick.Tensor {
	if g.Training() {
		return x.Mul(g.Gain).Add(100)
	}
	return x.Mul(g.Gain)
}

type shared struct{ LMHead *nn.Linear }

type model struct {
	shared
	Blocks  []*nn.Sequential
	Experts map[int]nn.Layer `wick:"e"`
	Tied    *nn.Linear
	Absent  *nn.Linear
	Parent  *model
	Cache   *wick.Tensor `wick:"-"`
	words   []string
}

func newModel() *model {
	m := &model{
		shared: shared{nn.NewLinear(1, 1, nn.WithBias(false))},
		Blocks: []*nn.Sequential{
			nn.NewSequential(nn.NewDropout(1), newGate(), nn.Func((*wick.Tensor).Neg)),
		},
		Experts: map[int]nn.Layer{10: newGate(), 9: nn.NewLinear(1, 1)},
		Cache:   wick.Ones(nil),
		words:   []string{"a"},
	}
	m.Tied, m.Parent = m.LMHead, m
	return m
}

func TestPartsAreNamedInOrderAndCountedOnce(t *testing.T) {
	var names []string
	for _, parameter := range expect.Must(nn.NamedParameters(newModel())) {
		names = append(names, parameter.Name)
	}
	slices.Sort(names)
	expect.Same(
		t,
		names,
		[]string{"blocks.0.1.gain", "e.10.gain", "e.9.bias", "e.9.weight", "lm_head.weight"},
	)
	expect.Same(t, len(expect.Must(nn.NamedBuffers(newModel()))), 2)
	expect.Same(
		t,
		slices.Sorted(maps.Keys(expect.Must(nn.StateDict(nn.NewLinear(1, 1))))),
		[]string{"bias", "weight"},
	)
}

func TestAFaultyModelIsRefusedByName(t *testing.T) {
	hidden := &struct{ inner []*nn.Linear }{[]*nn.Linear{nn.NewLinear(1, 1)}}
	expect.Fails(
		t,
		expect.Err(optim.NewSGD(nn.Parameters(hidden))),
		wick.ErrValue,
		".inner holds a part",
	)
	expect.Fails(
		t,
		nn.Eval(nn.NewSequential(nn.NewLinear(-1, 1))),
		wick.ErrShape,
		`"0" of the model`,
	)
	expect.Fails(
		t,
		nn.NewSequential(nil).Forward(wick.Ones(nil)).Err(),
		wick.ErrValue,
		"layer 0 is nil",
	)
	expect.Fails(
		t,
		nn.NewLinear(1, 1, wick.With("stride", 2)).Err(),
		wick.ErrValue,
		"Linear: there is no parameter stride",
	)
	expect.Fails(t, nn.Eval((*model)(nil)), wick.ErrValue, "nil")
}

func TestEveryLayerCanBeMadeAndRun(t *testing.T) {
	all := nn.NewSequential(
		nn.NewConv2d(
			1,
			2,
			[]int{3, 1},
			wick.WithPadding(1, 0),
		),
		nn.NewBatchNorm2d(2, nn.WithCumulative(true)),
		nn.NewSiLU(),
		nn.NewMaxPool2d(2),
		nn.NewLeakyReLU(),
		nn.NewAvgPool2d(2),
		nn.NewTanh(),
		nn.NewAdaptiveAvgPool2d(1),
		nn.NewFlatten(),
		nn.NewGELU(wick.WithApproximate(wick.ApproximateTanh)),
		nn.NewLinear(2, 1),
		nn.NewSigmoid(),
		nn.NewIdentity(),
		nn.NewSoftmax(1),
		nn.NewLogSoftmax(1),
	)
	expect.Values(t, all.Forward(wick.Rand(wick.Shape{2, 1, 8, 8})), 0, 0)
}

func TestModesReachGoLayersAndScopesOwnNone(t *testing.T) {
	var m *model
	expect.OK(t, wick.Scope(func() error { m = newModel(); return nil }))
	x := wick.FromValues(2.0)
	expect.Values(t, m.Blocks[0].Forward(x), -100)
	expect.OK(t, nn.ForInference(m))
	expect.Values(t, m.Blocks[0].Forward(x), -2)
	expect.Same(t, m.Tied.Weight().RequiresGrad(), false)
	expect.Same(t, m.Tied.Bias(), nil)

	expect.OK(t, nn.ToType(m, wick.Float64))
	expect.Same(t, m.Experts[10].(*gate).Gain.DType(), wick.Float64)
	expect.OK(t, nn.Free(m))
	expect.Fails(t, m.Blocks[0].Forward(x).Err(), wick.ErrFreed, "freed")
	expect.Fails(t, m.Tied.Forward(x).Err(), wick.ErrFreed, "freed")
}

func TestStateIsCopiedBlendedAndLoaded(t *testing.T) {
	source, target := newModel(), newModel()
	expect.OK(t, source.LMHead.Weight().SetValues(8))
	expect.OK(t, target.LMHead.Weight().SetValues(0))
	expect.OK(t, source.Experts[10].(*gate).Calls.SetValues(5))
	expect.OK(t, nn.Blend(target, source, 0.25))
	expect.Values(t, target.Tied.Weight(), 2)
	expect.Values(t, target.Experts[10].(*gate).Calls, 5)
	expect.Fails(t, nn.Copy(target, newGate()), wick.ErrValue, "lacks")
	expect.Values(t, target.Tied.Weight(), 2)

	folder := t.TempDir()
	expect.OK(t, nn.Save(source, filepath.Join(folder, "w")))
	for _, fill := range []func(*model) error{
		func(m *model) error { return nn.Copy(m, source) },
		func(m *model) error { return nn.LoadFS(m, os.DirFS(folder), "w") },
		func(m *model) error {
			return nn.LoadStateDict(m, expect.Must(wick.Load(filepath.Join(folder, "w"))))
		},
	} {
		m := newModel()
		expect.OK(t, fill(m))
		expect.Values(t, m.Tied.Weight(), 8)
	}
	expect.Fails(t, nn.LoadBytes(target, []byte("short")), wick.ErrFormat, "cut off")
	expect.Fails(t, nn.LoadFS(target, os.DirFS(folder), "absent"), wick.ErrIO, "absent")
}
