package optim_test

import (
	"errors"
	"fmt"
	"log"

	"example.com/wick"
	"example.com/wick/optim"
)

// Each step halves the distance to the minimum of (x - 8)².
func Example() {
	x := wick.Zeros(wick.Shape{}, wick.WithRequiresGrad(true))
	optimizer, err := optim.NewSGD([]*wick.Tensor{x}, optim.WithLR(0.25))
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		err := wick.Scope(func() error {
			loss := x.Sub(8).Square()
			return errors.Join(optimizer.ZeroGrad(), loss.Backward(), optimizer.Step())
		})
		fmt.Println(x.Detach(), err)
	}
	// Output:
	// tensor(4.) <nil>
	// tensor(6.) <nil>
	// tensor(7.) <nil>
}

func ExampleNewStepLR() {
	x := wick.Zeros(wick.Shape{}, wick.WithRequiresGrad(true))
	optimizer, err := optim.NewAdam([]*wick.Tensor{x}, optim.WithLR(1))
	if err != nil {
		log.Fatal(err)
	}
	schedule, err := optim.NewStepLR(optimizer, 2, optim.WithGamma(0.5))
	if err != nil {
		log.Fatal(err)
	}
	for range 4 {
		if err := schedule.Step(); err != nil {
			log.Fatal(err)
		}
		fmt.Println(optimizer.LR())
	}
	// Output:
	// 1 <nil>
	// 0.5 <nil>
	// 0.5 <nil>
	// 0.25 <nil>
}
