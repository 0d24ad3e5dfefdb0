package wick_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"weak"

	"example.com/wick"
	"example.com/wick/data"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
	"example.com/wick/table"
	"example.com/wick/tokenizer"
)

// mostGrowth returns how far a reading rises while body runs count times.
func mostGrowth(t *testing.T, read func() int, count int, body func()) (most int) {
	if testing.Short() {
		t.Skip("it measures the process")
	}
	settledBytes()
	before := read()
	for range count {
		body()
		most = max(most, read()-before)
	}
	t.Log("it grew by", most)
	return most
}

// The package collects once the process has grown by 64 MB, or by half.
func expectBoundedMemory(t *testing.T, count int, body func()) {
	limit := 100<<20 + settledBytes()/2
	if most := mostGrowth(t, residentBytes, count, body); most > limit {
		t.Errorf("the process grew by %d bytes", most)
	}
}

func TestTablesThatNobodyFreesStayBounded(t *testing.T) {
	csv := []byte("name,size\n" + strings.Repeat(strings.Repeat("word ", 200)+",1\n", 2000))
	expectBoundedMemory(t, 200, func() { expect.Must(table.Parse(csv)) })
}

func TestTokenizersThatNobodyFreesStayBounded(t *testing.T) {
	vocabulary := map[string]int{"[UNK]": 0}
	for id := 1; id < 2000; id++ {
		vocabulary[fmt.Sprint(strings.Repeat("word", 100), id)] = id
	}
	file := expect.Must(json.Marshal(map[string]any{"model": map[string]any{
		"type": "WordPiece", "unk_token": "[UNK]", "vocab": vocabulary,
		"continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
	}}))
	expectBoundedMemory(t, 200, func() { expect.Must(tokenizer.FromJSON(file)) })
}

// owner is a struct that holds an object whose callback is one of its own methods.
type owner struct{ held any }

func (*owner) Len() int { return 100 }

func (*owner) Get(index int, _ *wick.Generator) (data.Batch, error) {
	return data.Batch{wick.FromValues(index)}, nil
}

func (*owner) collate(examples []data.Batch) (data.Batch, error) { return examples[0], nil }

func (*owner) draw(*wick.Generator) ([]int, error) { return []int{7}, nil }

func (*owner) factor(step int) float64 { return 1 / float64(step+1) }

func (*owner) same(_ *wick.FunctionContext, x tensors) (tensors, error) { return x, nil }

func (*owner) negate(_ tensors, output *wick.Tensor) *wick.Tensor { return output.Neg() }

func TestLoadersThatAreLeftHalfWayKeepFewThreads(t *testing.T) {
	threads := func() int { return len(expect.Must(os.ReadDir("/proc/self/task"))) }
	most := mostGrowth(t, threads, 300, func() {
		examples := &owner{}
		loader := expect.Must(data.NewLoader(examples, data.WithNumWorkers(4)))
		examples.held = loader
		expect.Must(loader.Next(t.Context()))
	})
	if most > 300 {
		t.Errorf("there were %d more threads", most)
	}
}

func newOptimizer() *optim.Optimizer {
	return expect.Must(optim.NewSGD(tensors{leaf(1)}, optim.WithLR(1)))
}

func TestACycleThroughACallbackIsGarbage(t *testing.T) {
	rows := data.Tensors{wick.Ones(wick.Shape{8})}
	for name, build := range map[string]func(o *owner) any{
		"data set": func(o *owner) any { return expect.Must(data.NewLoader(o)) },
		"collation": func(o *owner) any {
			return expect.Must(data.NewLoader(rows, data.WithCollateFn(o.collate)))
		},
		"sampler":  func(o *owner) any { return expect.Must(data.NewSampler(1, o.draw)) },
		"schedule": func(o *owner) any { return expect.Must(optim.NewLambdaLR(newOptimizer(), o.factor)) },
		"function": func(o *owner) any {
			function := wick.NewFunction("same", o.same, o.same)
			expect.OK(t, wick.Scope(func() error { return expect.Err(function.Apply(leaf(1))) }))
			return function
		},
		"forward hook": func(o *owner) any {
			layer := nn.NewLinear(1, 1)
			expect.Must(layer.RegisterForwardHook(o.negate))
			return layer
		},
	} {
		o := &owner{}
		o.held = build(o)
		reference := weak.Make(o)
		runtime.GC()
		if reference.Value() != nil {
			t.Errorf("the owner of a %s is still held", name)
		}
	}
}

func TestACallbackLastsAsLongAsWhatCallsIt(t *testing.T) {
	o := &owner{}
	loader := expect.Must(data.NewLoader(
		data.Subset{Dataset: o, Indices: []int{0, 1, 2, 3, 4, 5, 6, 42}},
		data.WithSampler(expect.Must(data.NewSampler(1, o.draw))),
		data.WithCollateFn(o.collate),
	))
	optimizer := newOptimizer()
	schedule := expect.Must(
		optim.NewChainedScheduler(optimizer, expect.Must(optim.NewLambdaLR(optimizer, o.factor))),
	)
	sequence := nn.NewSequential(nn.NewReLU())
	expect.Must(sequence.Layers()[0].(*nn.ReLU).RegisterForwardHook(o.negate))
	x := leaf(3)
	y := expect.Must(wick.NewFunction("same", o.same, o.same).Apply(x))[0]
	runtime.GC()

	expect.Values(t, expect.Must(loader.Next(t.Context()))[0], 42)
	expect.OK(t, schedule.Step())
	expect.Same(t, expect.Must(optimizer.LR()), 0.5)
	expect.Values(t, sequence.Forward(x), -3)
	expect.OK(t, y.Backward())
	expect.Values(t, x.Grad(), 1)
}
