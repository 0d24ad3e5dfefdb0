package nn_test

import (
	"errors"
	"fmt"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
)

func ExampleLinear_RegisterForwardPreHook() {
	layer := nn.NewLinear(4, 2)
	hook, _ := layer.RegisterForwardPreHook(func(inputs []*wick.Tensor) []*wick.Tensor {
		fmt.Println(inputs[0].Shape())
		return nil
	})
	defer hook.Remove()
	nn.NewSequential(nn.NewFlatten(), layer).Forward(wick.Ones(wick.Shape{3, 2, 2}))
	// Output: [3 4]
}

func TestAPreHookReplacesOnlyTheInputsThatItReturns(t *testing.T) {
	loss := nn.NewMSELoss()
	hook := expect.Must(loss.RegisterForwardPreHook(func(inputs []*wick.Tensor) []*wick.Tensor {
		return []*wick.Tensor{nil, inputs[1].Add(3)}
	}))
	expect.Values(t, loss.Forward(one(), one()), 9)
	hook.Remove()
	expect.Values(t, loss.Forward(one(), one()), 0)
}

func TestAPanicInAPreHookIsTheLayersError(t *testing.T) {
	layer, mine := nn.NewReLU(), errors.New("mine")
	expect.Fails(t, expect.Err(layer.RegisterForwardPreHook(nil)), wick.ErrValue, "nil")
	expect.Must(layer.RegisterForwardPreHook(func([]*wick.Tensor) []*wick.Tensor { panic(mine) }))
	expect.Fails(t, nn.NewSequential(scaling(1), layer).Forward(one()).Err(), mine, "mine")
}
