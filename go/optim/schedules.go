package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// LRScheduler sets the learning rate of each of an optimizer's groups as training goes on.
type LRScheduler struct{ object *abi.Object }

// PerGroup is one number for all of an optimizer's groups, or one for each.
type PerGroup interface{ float64 | int | []float64 }

func newSchedule(
	kind string,
	optimizer *Optimizer,
	options []option.Setting,
	args ...any,
) (*LRScheduler, error) {
	object, err := core.Make(options, args, func(arguments abi.Arguments) (*abi.Object, error) {
		return optimizer.native().NewSchedule(kind, arguments)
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

// Step advances the schedule. Call it after each of the optimizer's steps, or epochs.
func (s *LRScheduler) Step() error { return s.native().StepSchedule() }

// Steps returns how often it has stepped.
func (s *LRScheduler) Steps() (int, error) { return s.native().ScheduleSteps() }

// StateDict returns the count of steps and each group's rates, for [wick.Save].
func (s *LRScheduler) StateDict() (map[string]*wick.Tensor, error) {
	return core.Tensors(s.native().ScheduleState())
}

// LoadStateDict takes what StateDict gave, and gives the optimizer those rates. If the state does
// not fit, nothing changes.
func (s *LRScheduler) LoadStateDict(state map[string]*wick.Tensor) error {
	return core.WithState(state, s.native().SetScheduleState)
}

// Free ends the schedule now.
func (s *LRScheduler) Free() { s.native().Free() }

// ReduceLROnPlateau is the schedule that cuts the rate once a metric has stopped improving.
type ReduceLROnPlateau LRScheduler

// Step takes the next value of the metric. NaN is no improvement.
func (r *ReduceLROnPlateau) Step(metric float64) error {
	return (*LRScheduler)(r).native().StepOnMetric(metric)
}

// Steps is as [LRScheduler.Steps].
func (r *ReduceLROnPlateau) Steps() (int, error) { return (*LRScheduler)(r).Steps() }

// StateDict is as [LRScheduler.StateDict].
func (r *ReduceLROnPlateau) StateDict() (map[string]*wick.Tensor, error) {
	return (*LRScheduler)(r).StateDict()
}

// LoadStateDict is as [LRScheduler.LoadStateDict].
func (r *ReduceLROnPlateau) LoadStateDict(state map[string]*wick.Tensor) error {
	return (*LRScheduler)(r).LoadStateDict(state)
}

// Free ends the schedule now.
func (r *ReduceLROnPlateau) Free() { (*LRScheduler)(r).Free() }
