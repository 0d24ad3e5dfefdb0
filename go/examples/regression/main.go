// Command regression fits a line by gradient descent, written out by hand.
package main

import (
	"errors"
	"fmt"
	"log"

	"example.com/wick"
)

func descend(parameter *wick.Tensor) error {
	return errors.Join(parameter.SubInPlace(parameter.Grad().Mul(0.1)), parameter.SetGrad(nil))
}

func main() {
	wick.ManualSeed(0)
	x := wick.RandN(wick.Shape{1000})
	y := x.Mul(3).Sub(2).Add(wick.RandNLike(x).Mul(0.01))
	slope := wick.Zeros(wick.Shape{}, wick.WithRequiresGrad(true))
	offset := wick.Zeros(wick.Shape{}, wick.WithRequiresGrad(true))

	for range 100 {
		err := wick.Scope(func() error {
			if err := x.Mul(slope).Add(offset).Sub(y).Square().Mean().Backward(); err != nil {
				return err
			}
			return wick.NoGrad(func() error { return errors.Join(descend(slope), descend(offset)) })
		})
		if err != nil {
			log.Fatal(err)
		}
	}

	line, err := wick.Values[float64](wick.Stack([]*wick.Tensor{slope, offset}))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("y = %.2f x %+.2f\n", line[0], line[1])
}
