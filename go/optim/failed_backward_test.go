package optim_test

import (
	"context"
	"errors"
	"io"
	"testing"

	"example.com/wick"
	"example.com/wick/internal/expect"
	"example.com/wick/nn"
	"example.com/wick/optim"
)

// chain is two weights in a row. Backward reaches last before between, and then first.
type chain struct {
	First, Last *wick.Tensor
	optimizer   *optim.Optimizer
}

func newChain() *chain {
	c := &chain{
		First: nn.NewParameter(wick.FromValues(2.0)),
		Last:  nn.NewParameter(wick.FromValues(3.0)),
	}
	// With weight decay, even a gradient of zeros moves the weights.
	c.optimizer = expect.Must(optim.NewSGD(
		[]*wick.Tensor{c.First, c.Last}, optim.WithLR(0.25), optim.WithWeightDecay(1),
	))
	return c
}

func (c *chain) loss(between func(gradient *wick.Tensor) *wick.Tensor) *wick.Tensor {
	hidden := c.First.Mul(1)
	if between != nil {
		expect.Must(hidden.RegisterHook(between))
	}
	return hidden.Mul(c.Last.Mul(1))
}

// expectARetryToBeTheOnlyStep checks that w becomes w - 0.25 * (gradient + w), once.
func (c *chain) expectARetryToBeTheOnlyStep(t *testing.T) {
	t.Helper()
	expect.Values(t, wick.Stack([]*wick.Tensor{c.First, c.Last}), 2, 3)
	expect.OK(t, errors.Join(c.optimizer.ZeroGrad(), c.loss(nil).Backward(), c.optimizer.Step()))
	expect.Values(t, wick.Stack([]*wick.Tensor{c.First, c.Last}), 0.75, 1.75)
}

func TestNoWeightMovesAfterAHookFails(t *testing.T) {
	c := newChain()
	err := wick.Scope(func() error {
		loss := c.loss(func(*wick.Tensor) *wick.Tensor { return wick.Failed(io.ErrClosedPipe) })
		return errors.Join(c.optimizer.ZeroGrad(), loss.Backward(), c.optimizer.Step())
	})
	expect.Fails(t, err, io.ErrClosedPipe, "closed pipe")
	expect.Fails(t, err, wick.ErrAutograd, "incomplete")
	c.expectARetryToBeTheOnlyStep(t)
}

func TestNoWeightMovesAfterABackwardIsCancelled(t *testing.T) {
	c := newChain()
	ctx, cancel := context.WithCancel(t.Context())
	loss := c.loss(func(gradient *wick.Tensor) *wick.Tensor {
		cancel()
		for gradient.Err() == nil {
			gradient = gradient.Mul(1)
		}
		return gradient
	})
	backward := func() error { return loss.Backward() }
	err := errors.Join(c.optimizer.ZeroGrad(), wick.Cancellable(ctx, backward), c.optimizer.Step())
	expect.Fails(t, err, context.Canceled, "cancel")
	expect.Fails(t, err, wick.ErrAutograd, "incomplete")
	c.expectARetryToBeTheOnlyStep(t)
}

func TestNoWeightMovesAfterTheForwardPassFails(t *testing.T) {
	scaler := expect.Must(optim.NewGradScaler())
	for name, train := range map[string]func(c *chain, failed *wick.Tensor) error{
		"zeros": func(c *chain, failed *wick.Tensor) error {
			return errors.Join(c.optimizer.ZeroGradInPlace(), failed.Backward(), c.optimizer.Step())
		},
		"accumulation": func(c *chain, failed *wick.Tensor) error {
			return errors.Join(failed.Backward(), c.optimizer.Step())
		},
		"scaler": func(c *chain, failed *wick.Tensor) error {
			return errors.Join(scaler.Scale(failed).Backward(), scaler.Step(c.optimizer))
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newChain()
			expect.OK(t, c.loss(nil).Backward())
			err := train(c, c.loss(nil).Reshape(2))
			expect.Fails(t, err, wick.ErrShape, "reshape")
			expect.Fails(t, err, wick.ErrAutograd, "Backward has failed")
			c.expectARetryToBeTheOnlyStep(t)
		})
	}
}

func TestAFailedForwardPassStopsNeitherTheNextBatchNorAnotherGoroutine(t *testing.T) {
	c := newChain()
	expect.OK(t, c.loss(nil).Backward())
	done := make(chan error)
	go func() { done <- wick.Failed(io.ErrClosedPipe).Backward() }()
	expect.Fails(t, <-done, io.ErrClosedPipe, "closed pipe")
	expect.OK(t, c.optimizer.Step())

	expect.Fails(t, c.loss(nil).Reshape(2).Backward(), wick.ErrShape, "reshape")
	expect.OK(t, errors.Join(c.loss(nil).Backward(), c.optimizer.Step()))
}
