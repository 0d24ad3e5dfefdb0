// Package optim has optimizers and schedules. They and their state belong to no scope.
package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
)

var core = bridge.Wick.(*bridge.Core[wick.Tensor, wick.Option, wick.Generator])

// Optimizer updates parameters from their gradients. One goroutine may use it at a time.
type Optimizer struct{ object *abi.Object }

func newOptimizer(
	kind string,
	parameters []*wick.Tensor,
	options []wick.Option,
) (*Optimizer, error) {
	var object *abi.Object
	err := core.Lend(parameters, func(handles []abi.Handle) (err error) {
		object, err = core.Make(options, nil, func(arguments abi.Arguments) (*abi.Object, error) {
			return abi.NewOptimizer(kind, handles, arguments)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return &Optimizer{object}, nil
}

// NewSGD returns stochastic gradient descent.
//
// Options: [WithLR], [WithMomentum], [WithDampening], [WithWeightDecay], [WithNesterov],
// [WithMaximize].
func NewSGD(parameters []*wick.Tensor, options ...wick.Option) (*Optimizer, error) {
	return newOptimizer("SGD", parameters, options)
}

// NewAdamW returns Adam with decoupled weight decay.
//
// Options: [WithLR], [WithBetas], [WithEps], [WithWeightDecay].
func NewAdamW(parameters []*wick.Tensor, options ...wick.Option) (*Optimizer, error) {
	return newOptimizer("AdamW", parameters, options)
}

func (o *Optimizer) native() *abi.Object {
	if o == nil {
		return nil
	}
	return o.object
}

// Step updates each parameter that has a gradient.
func (o *Optimizer) Step() error { return o.native().Step() }

// ZeroGrad drops the gradients. It fails only if the optimizer is nil or freed, as Step then does.
func (o *Optimizer) ZeroGrad() error { return o.native().ZeroGrad() }

// LR returns the learning rate.
func (o *Optimizer) LR() (float64, error) { return o.native().LR() }

// SetLR sets the learning rate.
func (o *Optimizer) SetLR(lr float64) error { return o.native().SetLR(lr) }

// Free ends the optimizer now. Its state goes once its schedules have ended too.
func (o *Optimizer) Free() { o.native().Free() }

// Schedule sets an optimizer's learning rate as training goes on.
type Schedule struct{ object *abi.Object }

// NewOneCycleLR returns a schedule that raises the rate to maxLR, then anneals it to far below its
// start.
//
// Options: [WithPctStart], [WithAnnealStrategy], [WithCycleMomentum], [WithBaseMomentum],
// [WithMaxMomentum], [WithDivFactor], [WithFinalDivFactor], [WithThreePhase].
func NewOneCycleLR(
	optimizer *Optimizer,
	maxLR float64,
	totalSteps int,
	options ...wick.Option,
) (*Schedule, error) {
	object, err := core.Make(
		options,
		[]any{maxLR, totalSteps},
		func(arguments abi.Arguments) (*abi.Object, error) {
			return optimizer.native().NewSchedule("OneCycleLR", arguments)
		},
	)
	if err != nil {
		return nil, err
	}
	return &Schedule{object}, nil
}

func (s *Schedule) native() *abi.Object {
	if s == nil {
		return nil
	}
	return s.object
}

// Step advances the schedule. Call it after each of the optimizer's steps.
func (s *Schedule) Step() error { return s.native().StepSchedule() }

// Free ends the schedule now.
func (s *Schedule) Free() { s.native().Free() }
