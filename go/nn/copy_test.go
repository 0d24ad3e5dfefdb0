package nn_test

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

// fill sets every parameter and buffer of a model.
func fill(model any, value float64) {
	for _, tensor := range expect.Must(nn.StateDict(model)) {
		if err := tensor.CopyFrom(wick.FromValues(value)); err != nil {
			panic(err)
		}
	}
}

// scaling returns a layer that multiplies one number by factor.
func scaling(factor float64) *nn.Linear {
	layer := nn.NewLinear(1, 1, nn.WithBias(false))
	fill(layer, factor)
	return layer
}

func one() *wick.Tensor { return wick.Ones(wick.Shape{1}) }

func ExampleDeepCopy() {
	online := nn.NewSequential(nn.NewLinear(4, 8), nn.NewReLU(), nn.NewLinear(8, 2))
	target, err := nn.DeepCopy(online)
	fmt.Println(errors.Join(err, nn.SetRequiresGrad(target, false)))
	fmt.Println(nn.CountParameters(online))
	fmt.Println(nn.CountParameters(target))
	// Output:
	// <nil>
	// 58 0 <nil>
	// 0 58 <nil>
}

type gained struct {
	nn.Mode
	Gain *wick.Tensor
}

func (g *gained) Forward(x *wick.Tensor) *wick.Tensor { return x.Mul(g.Gain) }

type assorted struct {
	Body    *nn.Sequential
	Heads   map[string]nn.Layer
	Again   *nn.Linear
	Steps   *wick.Tensor `wick:",buffer"`
	first   *nn.Linear   `wick:"-"`
	history []int
}

func newAssorted() *assorted {
	first, tied := scaling(2), scaling(0)
	if err := tied.SetWeight(first.Weight()); err != nil {
		panic(err)
	}
	custom := &gained{Gain: nn.NewParameter(one().Mul(5))}
	return &assorted{
		Body:    nn.NewSequential(first, nn.NewReLU(), custom),
		Heads:   map[string]nn.Layer{"tied": tied, "custom": custom},
		Again:   first,
		Steps:   wick.FromValues(7).Keep(),
		first:   first,
		history: []int{1},
	}
}

func TestACopySharesNothingAndKeepsItsTies(t *testing.T) {
	model := newAssorted()
	var copied *assorted
	expect.OK(t, wick.Scope(func() (err error) {
		copied, err = nn.DeepCopy(model)
		return err
	}))
	expect.Values(t, copied.Body.Forward(one()), 10)
	expect.Same(t, len(nn.Parameters(copied)), 2)
	expect.Same(t, copied.first == copied.Again && copied.first != model.first, true)
	fill(copied, 3)
	copied.history[0] = 2
	expect.OK(t, nn.Eval(copied))
	expect.Values(t, copied.Body.Forward(one()), 9)
	expect.Values(t, model.Body.Forward(one()), 10)
	expect.Values(t, model.Steps, 7)
	expect.Same(t, model.history, []int{1})
	expect.Same(t, model.Heads["custom"].(*gained).Training(), true)
	expect.OK(t, nn.Free(model))
	expect.Values(t, copied.Heads["tied"].Forward(one()), 3)
}

func TestFreeReleasesAllOfACopy(t *testing.T) {
	model := newAssorted()
	before := expect.Must(wick.ReadMemoryStats(wick.CPU)).LiveHandles
	expect.OK(t, nn.Free(expect.Must(nn.DeepCopy(model))))
	expect.Same(t, expect.Must(wick.ReadMemoryStats(wick.CPU)).LiveHandles <= before, true)
	runtime.KeepAlive(model)
}

func TestACopysHookOutlivesItsOriginal(t *testing.T) {
	layer := scaling(2)
	expect.Must(layer.RegisterForwardPreHook(func(inputs []*wick.Tensor) []*wick.Tensor {
		return []*wick.Tensor{inputs[0].Add(1)}
	}))
	for range 3 {
		copied := expect.Must(nn.DeepCopy(layer))
		expect.OK(t, nn.Free(layer))
		layer = copied
		runtime.GC()
	}
	expect.Values(t, layer.Forward(one()), 4)
}

func TestABadModelCannotBeCopied(t *testing.T) {
	expect.Fails(t, expect.Err(nn.DeepCopy[*nn.Linear](nil)), wick.ErrValue, "nil")
	hidden := struct{ layer *nn.Linear }{scaling(1)}
	expect.Fails(t, expect.Err(nn.DeepCopy(&hidden)), wick.ErrValue, "unexported")
	expect.OK(t, nn.Free(hidden.layer))
	expect.Fails(t, expect.Err(nn.DeepCopy(hidden.layer)), wick.ErrFreed, "")
}
