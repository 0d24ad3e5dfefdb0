package wick_test

import (
	"fmt"

	"example.com/wick"
)

func Example() {
	x := wick.FromValues([][]float32{{1, 2}, {3, 4}})
	fmt.Println(x.MatMul(x.T()).Sub(10).ReLU())
	// Output:
	// tensor([[ 0.,  1.],
	//         [ 1., 15.]])
}

func ExampleScope() {
	w := wick.Full(wick.Shape{}, 3.0, wick.WithRequiresGrad(true))
	err := wick.Scope(func() error { return w.Mul(w).Backward() })
	fmt.Println(w.Grad(), err)
	// Output: tensor(6.) <nil>
}

func ExampleTensor_Index() {
	x := wick.Arange(0, 6, 1).Reshape(2, 3)
	fmt.Println(x.Index(-1, wick.Range(1, 3)))
	// Output: tensor([4, 5])
}
