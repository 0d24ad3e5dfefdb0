package wick_test

import (
	"errors"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
)

// insideHooks runs body inside that many backward passes, each started by a hook of the last.
func insideHooks(depth int, body func()) error {
	if depth == 0 {
		body()
		return nil
	}
	y := leaf(1).Exp()
	var inner error
	expect.Must(y.RegisterHook(func(grad *wick.Tensor) *wick.Tensor {
		inner = wick.EnableGrad(func() error { return insideHooks(depth-1, body) })
		return grad
	}))
	outer := y.Backward()
	return errors.Join(outer, inner)
}

// A call runs on its thread's own stack, which is 128 KB on musl. These two kernels have the
// largest frames, of about 70 KB.
func TestTheLargestKernelsRunInsideNestedCallbacks(t *testing.T) {
	var product, sum *wick.Tensor
	expect.OK(t, insideHooks(10, func() {
		x := wick.Ones(wick.Shape{64, 64}, wick.Float64CPU)
		product = x.MatMul(x).Mean().Keep()
		z := x.ToType(wick.Complex128)
		sum = z.Add(z.Transpose(0, 1)).Abs().Mean().Keep()
	}))
	expect.Values(t, product, 64)
	expect.Values(t, sum, 2)
}
