package wick_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

func cubed(x *wick.Tensor) *wick.Tensor { return x.Mul(x).Mul(x) }

func ExampleTensor_Jacobian() {
	x := wick.FromValues([]float32{1, 2})
	fmt.Println(wick.Values[float32](x.Jacobian(cubed)))
	// Output: [3 0 0 12] <nil>
}

func ExampleTensor_JVP() {
	x, direction := wick.FromValues([]float32{1, 2}), wick.FromValues([]float32{10, 1})
	fmt.Println(x.JVP(cubed, direction))
	// Output: tensor([1., 8.]) tensor([30., 12.])
}

func ExampleSetDetectAnomaly() {
	_ = wick.SetDetectAnomaly(true)
	defer func() { _ = wick.SetDetectAnomaly(false) }()
	x := wick.FromValues(0.0, wick.WithRequiresGrad(true))
	err := x.Sqrt().Mul(0).Backward()
	fmt.Println(strings.Contains(err.Error(), "sqrt gave a gradient with NaN"))
	// Output: true
}

func TestDerivativesHaveABlockForEachPair(t *testing.T) {
	at := []*wick.Tensor{wick.FromValues(3.0), wick.FromValues(5.0)}
	function := func(x []*wick.Tensor) ([]*wick.Tensor, error) {
		return []*wick.Tensor{x[0].Mul(x[0]).Mul(x[1])}, nil
	}
	first := expect.Must(wick.Jacobian(function, at))
	expect.Same(t, len(first), 1)
	expect.Values(t, wick.Stack(first[0]), 30, 9)
	second := expect.Must(wick.Hessian(function, at))
	expect.Values(t, wick.Stack(append(second[0], second[1]...)), 10, 6, 6, 0)
	outputs, products, err := wick.VJP(function, at, nil)
	expect.OK(t, err)
	expect.Values(t, wick.Stack(append(outputs, products...)), 45, 30, 9)
	_, products, err = wick.JVP(function, at, at)
	expect.OK(t, err)
	expect.Values(t, products[0], 135)
	expect.Fails(t, expect.Err(wick.Hessian(function, at, wick.WithStrict(true))),
		wick.ErrAutograd, "strict")
}

func TestDerivativesWorkWhereRecordingIsOff(t *testing.T) {
	body := func() error {
		x := wick.FromValues(2.0)
		expect.Values(t, x.Hessian(cubed), 12)
		weight := wick.FromValues(1.0, wick.WithRequiresGrad(true))
		expect.Same(t, weight.Exp().RequiresGrad(), false)
		return nil
	}
	expect.OK(t, wick.NoGrad(body))
	expect.OK(t, wick.Infer(context.Background(), body))
}

func TestADerivativeCanBeDifferentiated(t *testing.T) {
	x := wick.FromValues(2.0, wick.WithRequiresGrad(true))
	expect.OK(t, x.Jacobian(cubed, wick.WithCreateGraph(true)).Backward())
	expect.Values(t, x.Grad(), 12)
}

func TestAFailingFunctionGivesItsErrorAndLeaksNothing(t *testing.T) {
	before := stats().LiveHandles
	mine := errors.New("mine")
	expect.OK(t, wick.Scope(func() error {
		x := wick.FromValues(2.0)
		failing := func([]*wick.Tensor) ([]*wick.Tensor, error) { return nil, mine }
		expect.Fails(t, expect.Err(wick.Jacobian(failing, []*wick.Tensor{x})), mine, "mine")
		panicking := func(x *wick.Tensor) *wick.Tensor { x.Exp(); panic(mine) }
		expect.Fails(t, x.Hessian(panicking).Err(), mine, "mine")
		_, product := x.VJP(func(x *wick.Tensor) *wick.Tensor { return x.Reshape(3) }, nil)
		expect.Fails(t, product.Err(), wick.ErrShape, "reshape")
		returningNil := func(*wick.Tensor) *wick.Tensor { return nil }
		expect.Fails(t, x.Jacobian(returningNil).Err(), wick.ErrValue, "must return tensors")
		expect.Fails(t, x.Jacobian(nil).Err(), wick.ErrValue, "is nil")
		expect.Fails(t, expect.Err(wick.Jacobian(failing, nil)), wick.ErrValue, "at least one")
		expect.Values(t, x.Jacobian(cubed), 12)
		return nil
	}))
	expect.Same(t, stats().LiveHandles <= before, true)
}
