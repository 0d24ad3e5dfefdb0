package wick_test

import (
	"slices"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func TestArgumentsOfEveryKind(t *testing.T) {
	x := wick.Arange(0, 12, 1).Reshape(3, 4)
	expect.Values(t, x.Index(wick.From(1), wick.NewAxis, wick.All.Step(3)), 4, 7, 8, 11)
	expect.Values(t, x.Index(wick.Ellipsis, -1).Add(uint8(1), wick.WithAlpha(2)), 5, 9, 13)
	expect.Values(t, x.Sum(wick.WithDim(0, 1), wick.WithKeepDim(true)), 66)
	expect.Values(t, wick.Cat(expect.Must(x.Index(0).Split(3))), 0, 1, 2, 3)
	expect.Values(t, x.Index(0).Where(x.Index(0).Gt(1), -1.5), -1.5, -1.5, 2, 3)
	expect.Values(
		t,
		wick.Ones(nil).MSELoss(wick.Zeros(nil), wick.WithReduction(wick.ReductionSum)),
		1,
	)
	expect.Values(t, x.Add(0.5).MSELoss(x, wick.With("reduction", "sum")), 3)
	expect.Same(t, expect.Must(x.Equal(x)), true)
	expect.Values(t, expect.Must(wick.Call("sub", 10, x.Index(0, 3), wick.WithAlpha(2)))[0], 4)
	expect.Values(t, expect.Must(wick.Call("equal", x, x.T()))[0], 0)
}

func TestStringsOfAnyLength(t *testing.T) {
	x := wick.Arange(0, 4, 1)
	for spaces := range 100 {
		equation := "i," + strings.Repeat(" ", spaces) + "i"
		expect.Values(t, wick.Einsum(equation, []*wick.Tensor{x, x}), 14)
	}
	expect.Fails(t, wick.Einsum("", []*wick.Tensor{x}).Err(), wick.ErrShape, `"" does not fit`)
}

func TestAnOptionThatOpsShareKeepsItsTypesApart(t *testing.T) {
	x := wick.Arange(0, 2.0, 1).Reshape(1, 1, 2)
	linear, replicate := wick.WithMode(
		wick.InterpolationLinear,
	), wick.WithMode(
		wick.PadModeReplicate,
	)
	expect.Values(t, x.Interpolate(wick.WithScaleFactor(2), linear), 0, 0.25, 0.75, 1)
	expect.Values(t, x.Pad(wick.Shape{1, 0}, replicate), 0, 0, 1)
	expect.Fails(t, x.Pad(wick.Shape{1, 0}, linear).Err(), wick.ErrValue, `mode cannot be "linear"`)
}

func TestCallsAreCheckedAgainstTheSchema(t *testing.T) {
	x := wick.Ones(wick.Shape{2})
	expect.Fails(
		t,
		x.Sum(wick.With("eps", 1)).Err(),
		wick.ErrValue,
		"sum: there is no parameter eps: it has x, dim, keepdim",
	)
	expect.Fails(t, x.ArgMax(wick.WithDim(0, 1)).Err(), wick.ErrValue, "dim cannot be this list")
	expect.Fails(t, x.Add("one").Err(), wick.ErrValue, `b cannot be "one"`)
	expect.Fails(t, x.Add(struct{}{}).Err(), wick.ErrDType, "is not a number")
	expect.Fails(
		t,
		x.MSELoss(x, wick.With("reduction", "most")).Err(),
		wick.ErrValue,
		`reduction cannot be "most": it is one of none, mean, sum`,
	)
	expect.Fails(t, x.Backward(wick.With("dim", 0)), wick.ErrValue, "no option dim")
	expect.Fails(t, expect.Err(wick.Call("add", x)), wick.ErrValue, "add: b is missing")
	expect.Fails(t, expect.Err(wick.Call("fly")), wick.ErrValue, `no op "fly"`)

	ops := wick.Ops()
	sum := ops[slices.IndexFunc(ops, func(op wick.OpInfo) bool { return op.Name == "sum" })]
	expect.Same(
		t,
		sum.Parameters[2],
		wick.ParameterInfo{Name: "keepdim", Type: "Flag", Default: "false"},
	)
}

func TestNoOpCrashesOnNilOrFreedTensors(t *testing.T) {
	freed := wick.Ones(wick.Shape{2})
	freed.Free()
	for _, op := range wick.Ops() {
		if op.Parameters[0].Type == "Tensor" || op.Parameters[0].Type == "Operand" {
			expect.Fails(
				t,
				expect.Err(wick.Call(op.Name, (*wick.Tensor)(nil))),
				wick.ErrValue,
				"is missing",
			)
			expect.Fails(t, expect.Err(wick.Call(op.Name, freed)), wick.ErrFreed, "freed by Free")
		}
	}
	for _, x := range []*wick.Tensor{nil, {}} {
		expect.Fails(t, x.Err(), wick.ErrValue, "missing")
		expect.Fails(t, x.Backward(), wick.ErrValue, "missing")
		expect.Fails(t, x.SetValues(1), wick.ErrValue, "missing")
		expect.Fails(
			t,
			wick.Scope(func() error { x.Shape(); return nil }),
			wick.ErrValue,
			"missing",
		)
		x.Free()
	}
}
