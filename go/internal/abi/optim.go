package abi

// #include "arguments.h"
import "C"

import "runtime"

// NewOptimizer makes an optimizer by the name of its kind.
func NewOptimizer(kind string, parameters []Handle, arguments Arguments) (*Object, error) {
	forgetBackward()
	return newNamedObject(kind, func(text *C.char, out *C.wick_handle) *C.wick_error {
		return C.wick_optimizer_new(text, lendHandles(parameters), arguments.c(), out)
	})
}

// Step runs an optimizer.
func (o *Object) Step() error {
	if err := checkBackward(); err != nil {
		return err
	}
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_optimizer_step(h) })
}

// ZeroGrad drops the gradients of an optimizer's parameters.
func (o *Object) ZeroGrad(setToNone bool) error {
	forgetBackward()
	return o.do(
		func(h C.wick_handle) *C.wick_error { return C.wick_optimizer_zero_grad(h, flag(setToNone)) },
	)
}

// AddParamGroup gives an optimizer more parameters.
func (o *Object) AddParamGroup(parameters []Handle, arguments Arguments) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_optimizer_add_param_group(h, lendHandles(parameters), arguments.c())
	})
}

// GroupCount returns the number of an optimizer's groups.
func (o *Object) GroupCount() (int, error) {
	var count C.int64_t
	err := o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_optimizer_group_count(h, &count)
	})
	return int(count), err
}

// OptimizerState returns an optimizer's state.
func (o *Object) OptimizerState() (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_optimizer_state_dict(h, out)
	})
}

// SetOptimizerState loads a state into an optimizer.
func (o *Object) SetOptimizerState(state *Object) error {
	defer runtime.KeepAlive(state)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_optimizer_load_state_dict(h, state.c())
	})
}

// GroupLR returns the learning rate of one of an optimizer's groups.
func (o *Object) GroupLR(group int) (lr float64, err error) {
	err = o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_optimizer_get_group_lr(h, C.int64_t(group), (*C.double)(&lr))
	})
	return lr, err
}

// SetGroupLR sets the learning rate of one of an optimizer's groups.
func (o *Object) SetGroupLR(group int, lr float64) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_optimizer_set_group_lr(h, C.int64_t(group), C.double(lr))
	})
}

// SetLR sets an optimizer's learning rate.
func (o *Object) SetLR(lr float64) error {
	return o.do(
		func(h C.wick_handle) *C.wick_error { return C.wick_optimizer_set_lr(h, C.double(lr)) },
	)
}

// SetMomentum sets an optimizer's momentum.
func (o *Object) SetMomentum(momentum float64) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_optimizer_set_momentum(h, C.double(momentum))
	})
}

// SetGroupMomentum sets the momentum of one of an optimizer's groups.
func (o *Object) SetGroupMomentum(group int, momentum float64) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_optimizer_set_group_momentum(h, C.int64_t(group), C.double(momentum))
	})
}

// NewSchedule makes a schedule for an optimizer, by the name of its kind.
func (o *Object) NewSchedule(kind string, arguments Arguments) (*Object, error) {
	defer runtime.KeepAlive(o)
	return newNamedObject(kind, func(text *C.char, out *C.wick_handle) *C.wick_error {
		return C.wick_lr_scheduler_new(text, o.c(), arguments.c(), out)
	})
}

// StepSchedule advances a schedule.
func (o *Object) StepSchedule() error {
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_lr_scheduler_step(h) })
}

// StepOnMetric advances a schedule that watches a metric.
func (o *Object) StepOnMetric(metric float64) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_lr_scheduler_step_metric(h, C.double(metric))
	})
}

// ScheduleSteps returns how often a schedule has stepped.
func (o *Object) ScheduleSteps() (int, error) {
	var steps C.int64_t
	err := o.do(func(h C.wick_handle) *C.wick_error { return C.wick_lr_scheduler_steps(h, &steps) })
	return int(steps), err
}

// ScheduleState returns a schedule's state.
func (o *Object) ScheduleState() (*Object, error) {
	return o.derive(func(h C.wick_handle, out *C.wick_handle) *C.wick_error {
		return C.wick_lr_scheduler_state_dict(h, out)
	})
}

// SetScheduleState loads a state into a schedule.
func (o *Object) SetScheduleState(state *Object) error {
	defer runtime.KeepAlive(state)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_lr_scheduler_load_state_dict(h, state.c())
	})
}

// ClipGradNorm scales gradients down, and returns the norm that they had.
func ClipGradNorm(parameters []Handle, maxNorm float64, arguments Arguments) (Handle, error) {
	return made(func(out *C.wick_handle) *C.wick_error {
		list := lendHandles(parameters)
		return C.wick_clip_grad_norm_(list, C.double(maxNorm), arguments.c(), out)
	})
}

// ClipGradValue clamps gradients.
func ClipGradValue(parameters []Handle, value float64) error {
	return check(C.wick_clip_grad_value_(lendHandles(parameters), C.double(value)))
}
