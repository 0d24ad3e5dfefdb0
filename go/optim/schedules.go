package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// LRScheduler adjusts the learning rate of each of an optimizer's parameter groups during training.
type LRScheduler struct{ object *abi.Object }

// PerGroup is one number for all of an optimizer's parameter groups, or one for each.
type PerGroup interface{ float64 | int | []float64 }

func newSchedule(
	kind string,
	optimizer *Optimizer,
	options []option.Setting,
	args ...any,
) (*LRScheduler, error) {
	object, err := core.Make(options, args, func(arguments abi.Arguments) (*abi.Object, error) {
		return abi.LRSchedulerNew(kind, optimizer.native(), arguments)
	})
	if err != nil {
		return nil, err
	}
	return &LRScheduler{object}, nil
}

func closure(function func(int) float64) any {
	if function == nil {
		return abi.Fail(wick.ErrValue, "the schedule's function is nil")
	}
	return abi.Closure(func(frame abi.Frame) error {
		return frame.ReturnNumber(function(frame.Step()))
	})
}

func closures(functions []func(int) float64) (all []any) {
	for _, function := range functions {
		all = append(all, closure(function))
	}
	return all
}

func natives(schedules []*LRScheduler) (all []*abi.Object) {
	for _, schedule := range schedules {
		all = append(all, schedule.native())
	}
	return all
}

func (s *LRScheduler) native() *abi.Object {
	if s == nil {
		return nil
	}
	return s.object
}

// Step advances the schedule. Call it after each optimizer step, or after each epoch.
func (s *LRScheduler) Step() error { return abi.LRSchedulerStep(s.native()) }

// Steps returns the number of steps taken so far.
func (s *LRScheduler) Steps() (int, error) { return abi.LRSchedulerSteps(s.native()) }

// StateDict returns the step count and each parameter group's learning rates, for [wick.Save].
func (s *LRScheduler) StateDict() (map[string]*wick.Tensor, error) {
	return core.Tensors(abi.LRSchedulerStateDict(s.native()))
}

// LoadStateDict restores the result of StateDict, and sets the optimizer's learning rates to the
// saved ones. If the state dict does not match, nothing changes.
func (s *LRScheduler) LoadStateDict(state map[string]*wick.Tensor) error {
	return core.LoadInto(abi.LRSchedulerLoadStateDict, s.native(), state)
}

// Free releases the scheduler immediately.
func (s *LRScheduler) Free() { s.native().Free() }

// ReduceLROnPlateau is a scheduler that reduces the learning rate once a metric has stopped
// improving.
type ReduceLROnPlateau LRScheduler

// Step reports the latest metric. A NaN counts as no improvement.
func (r *ReduceLROnPlateau) Step(metric float64) error {
	return abi.LRSchedulerStepMetric((*LRScheduler)(r).native(), metric)
}

// Steps is like [LRScheduler.Steps].
func (r *ReduceLROnPlateau) Steps() (int, error) { return (*LRScheduler)(r).Steps() }

// StateDict is like [LRScheduler.StateDict].
func (r *ReduceLROnPlateau) StateDict() (map[string]*wick.Tensor, error) {
	return (*LRScheduler)(r).StateDict()
}

// LoadStateDict is like [LRScheduler.LoadStateDict].
func (r *ReduceLROnPlateau) LoadStateDict(state map[string]*wick.Tensor) error {
	return (*LRScheduler)(r).LoadStateDict(state)
}

// Free releases the scheduler immediately.
func (r *ReduceLROnPlateau) Free() { (*LRScheduler)(r).Free() }
