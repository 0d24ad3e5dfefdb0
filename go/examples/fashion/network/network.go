// Package network is the Fashion-MNIST classifier that the examples train and serve. Its weights
// are interchangeable with those of `wick train`.
package network

import (
	"example.com/wick"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// Side is the width and height of an image.
const Side = 28

// New returns the network, which takes [N, 1, 28, 28].
func New() *nn.Sequential {
	return nn.NewSequential(
		nn.NewConv2d(
			1,
			32,
			3,
			wick.WithPadding(1),
		),
		nn.NewBatchNorm2d(32),
		nn.NewReLU(),
		nn.NewMaxPool2d(2),
		nn.NewConv2d(
			32,
			64,
			3,
			wick.WithPadding(1),
		),
		nn.NewBatchNorm2d(64),
		nn.NewReLU(),
		nn.NewMaxPool2d(2),
		nn.NewFlatten(),
		nn.NewLinear(64*7*7, 128),
		nn.NewReLU(),
		nn.NewLinear(128, 10),
	)
}

// Input converts uint8 images to the network's input.
func Input(
	pictures *wick.Tensor,
) *wick.Tensor {
	return pictures.Reshape(-1, 1, Side, Side).Div(255)
}

// Step trains on one batch, and returns its loss.
func Step(
	model nn.Layer,
	optimizer *optim.Optimizer,
	x, labels *wick.Tensor,
) (value float64, err error) {
	err = wick.Scope(func() (err error) {
		if err := optimizer.ZeroGrad(); err != nil {
			return err
		}
		loss := model.Forward(x).CrossEntropy(labels)
		if err := loss.Backward(); err != nil {
			return err
		}
		if value, err = wick.Item[float64](loss); err != nil {
			return err
		}
		return optimizer.Step()
	})
	return value, err
}
