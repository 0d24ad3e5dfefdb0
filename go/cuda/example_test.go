package cuda_test

import (
	"fmt"

	"example.com/wick"
	"example.com/wick/cuda"
)

// The same code runs on a GPU if there is one.
func Example() {
	device := wick.CPU
	if cuda.IsAvailable() {
		device = wick.CUDA(0)
	}
	fmt.Println(wick.Item[float32](wick.Ones(wick.Shape{2, 3}, wick.WithDevice(device)).Sum()))
	// Output: 6 <nil>
}
