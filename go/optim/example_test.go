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

// L-BFGS follows Rosenbrock's curved valley to its minimum at (1, 1).
func ExampleNewLBFGS() {
	x := wick.FromValues(-1.2, wick.WithRequiresGrad(true))
	y := wick.FromValues(1.0, wick.WithRequiresGrad(true))
	optimizer, err := optim.NewLBFGS([]*wick.Tensor{x, y},
		optim.WithMaxIter(100), optim.WithLineSearchFn(optim.LineSearchStrongWolfe))
	if err != nil {
		log.Fatal(err)
	}
	_, err = optimizer.StepWith(func() (*wick.Tensor, error) {
		loss := x.Sub(1).Square().Add(y.Sub(x.Square()).Square().Mul(100))
		return loss, errors.Join(optimizer.ZeroGrad(), loss.Backward())
	})
	if err != nil {
		log.Fatal(err)
	}
	minimum, err := wick.Values[float64](wick.Stack([]*wick.Tensor{x, y}))
	fmt.Printf("%.2f %v\n", minimum, err)
	// Output: [1.00 1.00] <nil>
}

// Lion moves each element by the learning rate, against the sign of its momentum.
func ExampleNewCustom() {
	lion := func(u optim.Update) error {
		average := u.Buffers["exp_avg"]
		direction := u.Grad.Lerp(average, u.Betas[0]).Sign()
		return errors.Join(
			u.Parameter.MulInPlace(1-u.LR*u.WeightDecay),
			u.Parameter.SubInPlace(direction.Mul(u.LR)),
			average.LerpInPlace(u.Grad, 1-u.Betas[1]),
		)
	}
	x := wick.Zeros(wick.Shape{}, wick.WithRequiresGrad(true))
	optimizer, err := optim.NewCustom([]*wick.Tensor{x}, []string{"exp_avg"}, lion,
		optim.WithLR(0.5), optim.WithBetas(0.9, 0.99), optim.WithWeightDecay(0))
	if err != nil {
		log.Fatal(err)
	}
	for range 2 {
		err := wick.Scope(func() error {
			loss := x.Sub(8).Square()
			return errors.Join(optimizer.ZeroGrad(), loss.Backward(), optimizer.Step())
		})
		fmt.Println(x.Detach(), err)
	}
	// Output:
	// tensor(0.5000) <nil>
	// tensor(1.) <nil>
}
