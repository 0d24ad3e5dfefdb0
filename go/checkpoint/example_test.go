package checkpoint_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"example.com/wick/checkpoint"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

func Example() {
	folder, err := os.MkdirTemp("", "run")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "checkpoint.safetensors")

	start := func(lr float64) (*optim.Optimizer, checkpoint.Parts) {
		model := nn.NewLinear(4, 2)
		optimizer, err := optim.NewAdamW(nn.Parameters(model), optim.WithLR(lr))
		if err != nil {
			log.Fatal(err)
		}
		return optimizer, checkpoint.Parts{"model": model, "optimizer": optimizer}
	}
	_, saved := start(0.125)
	fmt.Println(checkpoint.Save(path, saved))

	optimizer, resumed := start(1)
	fmt.Println(checkpoint.Load(path, resumed))
	fmt.Println(optimizer.LR())
	// Output:
	// <nil>
	// <nil>
	// 0.125 <nil>
}
