package onnx_test

import (
	"context"
	"fmt"
	"log"

	"example.com/wick"
	"example.com/wick/onnx"
)

func ExampleModel_Run() {
	// These are the bytes of a model that computes y = x + [10, 20]. Load takes a path instead.
	model, err := onnx.LoadBytes(file("Add", ""))
	if err != nil {
		log.Fatal(err)
	}
	outputs, err := model.Run(
		context.Background(),
		map[string]*wick.Tensor{"x": wick.FromValues([][]float32{{1, 2}})},
	)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(outputs["y"].Detach())
	// Output: tensor([[11., 22.]])
}
