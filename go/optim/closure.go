package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
)

// Closure clears the gradients, computes the loss, runs its backward pass, and returns the loss.
// It runs in its own scope, with gradient recording enabled. An error or a panic in it becomes the
// error of the step.
type Closure func() (*wick.Tensor, error)

func (closure Closure) callback() abi.Callback {
	if closure == nil {
		return nil
	}
	return func(frame abi.Frame) error {
		loss, err := closure()
		if err != nil {
			return err
		}
		if err := abi.CheckBackward(); err != nil {
			return err
		}
		return core.Lend([]*wick.Tensor{loss}, func(handles []abi.Handle) error {
			return frame.Return(handles[0])
		})
	}
}

func lossOf(loss abi.Handle, err error) (*wick.Tensor, error) {
	if err != nil {
		return nil, err
	}
	return core.Wrap(loss, nil), nil
}

// StepWith calls closure, steps, and returns the loss of the first call. Only the optimizer of
// [NewLBFGS] needs a closure, and calls it more than once. If closure fails, no parameter changes.
func (o *Optimizer) StepWith(closure Closure) (*wick.Tensor, error) {
	return lossOf(abi.StepWithClosure(o.native(), closure.callback()))
}

// StepWith is like [Optimizer.StepWith]. The closure runs the backward pass of the scaled loss, and
// returns the unscaled one. An overflow in any of its calls skips the whole step.
func (s *GradScaler) StepWith(optimizer *Optimizer, closure Closure) (*wick.Tensor, error) {
	return lossOf(abi.ScaledStepWithClosure(s.native(), optimizer.native(), closure.callback()))
}
