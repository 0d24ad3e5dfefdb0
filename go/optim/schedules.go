package optim

import (
	"example.com/wick"
	"example.com/wick/internal/abi"
)

// LRScheduler sets the learning rate of each of an optimizer's groups as training goes on.
type LRScheduler struct{ object *abi.Object }

// PerGroup is one number for all of an optimizer's groups, or one for each.
type PerGroup interface{ float64 | int | []float64 }

func newSchedule(
	optimizer *Optimizer,
	kind string,
	options []wick.Option,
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

// NewLambdaLR returns a schedule that sets the rate to the initial one times lambda(step). It takes
// one function for all groups, or one for each.
func NewLambdaLR(optimizer *Optimizer, lambda ...func(step int) float64) (*LRScheduler, error) {
	return newSchedule(optimizer, "LambdaLR", nil, closures(lambda))
}

// NewMultiplicativeLR returns a schedule that multiplies the rate by lambda(step) at each step. It
// takes one function for all groups, or one for each.
func NewMultiplicativeLR(
	optimizer *Optimizer,
	lambda ...func(step int) float64,
) (*LRScheduler, error) {
	return newSchedule(optimizer, "MultiplicativeLR", nil, closures(lambda))
}

// NewStepLR returns a schedule that multiplies the rate by gamma every stepSize steps.
//
// Options: [WithGamma].
func NewStepLR(optimizer *Optimizer, stepSize int, options ...wick.Option) (*LRScheduler, error) {
	return newSchedule(optimizer, "StepLR", options, stepSize)
}

// NewMultiStepLR returns a schedule that multiplies the rate by gamma at each milestone.
//
// Options: [WithGamma].
func NewMultiStepLR(
	optimizer *Optimizer,
	milestones []int,
	options ...wick.Option,
) (*LRScheduler, error) {
	return newSchedule(optimizer, "MultiStepLR", options, milestones)
}

// NewExponentialLR returns a schedule that multiplies the rate by gamma at each step.
func NewExponentialLR(optimizer *Optimizer, gamma float64) (*LRScheduler, error) {
	return newSchedule(optimizer, "ExponentialLR", nil, gamma)
}

// NewConstantLR returns a schedule that scales the rate for its first steps.
//
// Options: [WithFactor], [WithTotalIters].
func NewConstantLR(optimizer *Optimizer, options ...wick.Option) (*LRScheduler, error) {
	return newSchedule(optimizer, "ConstantLR", options)
}

// NewLinearLR returns a schedule that scales the rate by a factor that moves in equal steps.
//
// Options: [WithStartFactor], [WithEndFactor], [WithTotalIters].
func NewLinearLR(optimizer *Optimizer, options ...wick.Option) (*LRScheduler, error) {
	return newSchedule(optimizer, "LinearLR", options)
}

// NewPolynomialLR returns a schedule that lowers the rate to zero along a power of the steps that
// are left.
//
// Options: [WithTotalIters], [WithPower].
func NewPolynomialLR(optimizer *Optimizer, options ...wick.Option) (*LRScheduler, error) {
	return newSchedule(optimizer, "PolynomialLR", options)
}

// NewCosineAnnealingLR returns a schedule that lowers the rate along half a cosine of tMax steps.
//
// Options: [WithEtaMin].
func NewCosineAnnealingLR(
	optimizer *Optimizer,
	tMax int,
	options ...wick.Option,
) (*LRScheduler, error) {
	return newSchedule(optimizer, "CosineAnnealingLR", options, tMax)
}

// NewCosineAnnealingWarmRestarts returns a schedule that lowers the rate along half a cosine of t0
// steps, again and again.
//
// Options: [WithTMult], [WithEtaMin].
func NewCosineAnnealingWarmRestarts(
	optimizer *Optimizer,
	t0 int,
	options ...wick.Option,
) (*LRScheduler, error) {
	return newSchedule(optimizer, "CosineAnnealingWarmRestarts", options, t0)
}

// NewCyclicLR returns a schedule that moves the rate from baseLR to maxLR and back in straight
// lines, again and again.
//
// Options: [WithStepSizeUp], [WithStepSizeDown], [WithMode], [WithGamma], [WithScaleFn],
// [WithScaleMode], [WithCycleMomentum], [WithBaseMomentum], [WithMaxMomentum].
func NewCyclicLR[B, M PerGroup](
	optimizer *Optimizer,
	baseLR B,
	maxLR M,
	options ...wick.Option,
) (*LRScheduler, error) {
	return newSchedule(optimizer, "CyclicLR", options, baseLR, maxLR)
}

// NewOneCycleLR returns a schedule that raises the rate to maxLR, then anneals it to far below its
// start.
//
// Options: [WithPctStart], [WithAnnealStrategy], [WithCycleMomentum], [WithBaseMomentum],
// [WithMaxMomentum], [WithDivFactor], [WithFinalDivFactor], [WithThreePhase].
func NewOneCycleLR[M PerGroup](
	optimizer *Optimizer,
	maxLR M,
	totalSteps int,
	options ...wick.Option,
) (*LRScheduler, error) {
	return newSchedule(optimizer, "OneCycleLR", options, maxLR, totalSteps)
}

// NewSequentialLR returns a schedule that hands over to the next of the schedules at each
// milestone. That one starts from the initial rate.
func NewSequentialLR(
	optimizer *Optimizer,
	schedules []*LRScheduler,
	milestones []int,
) (*LRScheduler, error) {
	return newSchedule(optimizer, "SequentialLR", nil, natives(schedules), milestones)
}

// NewChainedScheduler returns a schedule that applies all of the schedules at each step, in order.
func NewChainedScheduler(optimizer *Optimizer, schedules ...*LRScheduler) (*LRScheduler, error) {
	return newSchedule(optimizer, "ChainedScheduler", nil, natives(schedules))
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
// not fit,
// nothing changes.
func (s *LRScheduler) LoadStateDict(state map[string]*wick.Tensor) error {
	return core.WithState(state, s.native().SetScheduleState)
}

// Free ends the schedule now.
func (s *LRScheduler) Free() { s.native().Free() }

// ReduceLROnPlateau is the schedule that cuts the rate once a metric has stopped improving.
type ReduceLROnPlateau LRScheduler

// NewReduceLROnPlateau returns such a schedule.
//
// Options: [WithMode], [WithFactor], [WithPatience], [WithThreshold], [WithThresholdMode],
// [WithCooldown], [WithMinLR], [WithEps].
func NewReduceLROnPlateau(
	optimizer *Optimizer,
	options ...wick.Option,
) (*ReduceLROnPlateau, error) {
	schedule, err := newSchedule(optimizer, "ReduceLROnPlateau", options)
	return (*ReduceLROnPlateau)(schedule), err
}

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
