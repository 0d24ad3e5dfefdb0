package nn_test

import (
	"fmt"

	"example.com/wick"
	"example.com/wick/nn"
)

// A model is a plain struct of layers.
func Example() {
	model := struct {
		Conv *nn.Conv2d
		Head *nn.Linear
	}{
		Conv: nn.NewConv2d(1, 4, 3, wick.WithStride(2), nn.WithBias(false)),
		Head: nn.NewLinear(4*3*3, 10),
	}
	images := wick.Zeros(wick.Shape{8, 1, 7, 7})
	logits := model.Head.Forward(model.Conv.Forward(images).ReLU().Reshape(8, -1))
	trainable, _, err := nn.CountParameters(&model)
	fmt.Println(logits.Shape(), trainable, err)
	// Output: [8 10] 406 <nil>
}

func ExampleLSTM_Forward() {
	lstm := nn.NewLSTM(3, 16, nn.WithNumLayers(2), nn.WithBatchFirst(true))
	sequences := wick.Zeros(wick.Shape{2, 5, 3})
	output, h, _ := lstm.Forward(sequences, nn.WithLengths(wick.FromValues([]int{5, 2})))
	fmt.Println(output.Shape(), h.Shape())
	// Output: [2 5 16] [2 2 16]
}
