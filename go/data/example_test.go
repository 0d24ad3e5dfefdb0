package data_test

import (
	"context"
	"fmt"
	"log"

	"example.com/wick"
	"example.com/wick/data"
)

func Example() {
	examples := data.Tensors{wick.Arange(0, 5, 1)}
	loader, err := data.NewLoader(examples, data.WithBatchSize(2))
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range loader.All(context.Background()) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(batch[0])
	}
	// Output:
	// tensor([0, 1])
	// tensor([2, 3])
	// tensor([4])
}
