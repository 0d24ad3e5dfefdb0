package abi

// #include "arguments.h"
import "C"

import "runtime"

// NewScaler makes a gradient scaler.
func NewScaler(arguments Arguments) (*Object, error) {
	return newObject(func(out *C.wick_handle) *C.wick_error {
		return C.wick_grad_scaler_new(arguments.c(), out)
	})
}

// Scale multiplies a loss by a scaler's scale.
func (o *Object) Scale(loss Handle) (Handle, error) {
	defer runtime.KeepAlive(o)
	return made(func(out *C.wick_handle) *C.wick_error {
		return C.wick_grad_scaler_scale(o.c(), C.wick_tensor(loss), out)
	})
}

// Unscale divides an optimizer's gradients by a scaler's scale.
func (o *Object) Unscale(optimizer *Object) error {
	defer runtime.KeepAlive(optimizer)
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_grad_scaler_unscale_(h, optimizer.c())
	})
}

// StepScaled steps an optimizer unless its gradients have overflowed.
func (o *Object) StepScaled(optimizer *Object) error {
	if err := checkBackward(); err != nil {
		return err
	}
	defer runtime.KeepAlive(optimizer)
	return o.do(
		func(h C.wick_handle) *C.wick_error { return C.wick_grad_scaler_step(h, optimizer.c()) },
	)
}

// UpdateScale raises or lowers a scaler's loss scale.
func (o *Object) UpdateScale() error {
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_grad_scaler_update(h) })
}

// ScalerState returns a scaler's scale and growth tracker.
func (o *Object) ScalerState() (float64, int, error) {
	var scale C.double
	var tracker C.int64_t
	err := o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_grad_scaler_get_state(h, &scale, &tracker)
	})
	return float64(scale), int(tracker), err
}

// SetScalerState restores a scaler's scale and growth tracker.
func (o *Object) SetScalerState(scale float64, tracker int) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_grad_scaler_set_state(h, C.double(scale), C.int64_t(tracker))
	})
}
