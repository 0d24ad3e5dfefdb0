package abi

// #include "arguments.h"
import "C"

import "runtime"

// Call runs a module. An absent result is 0.
func (o *Object) Call(arguments Arguments) ([]Handle, error) {
	defer runtime.KeepAlive(o)
	return madeList(func(out *C.wick_tensors) *C.wick_error {
		return C.wick_module_call(o.c(), arguments.c(), out)
	})
}

// Parameter returns a new handle to a module's parameter.
func (o *Object) Parameter(name string) (Handle, error) {
	defer runtime.KeepAlive(o)
	var parameter C.wick_tensor
	err := withText(name, func(text *C.char) *C.wick_error {
		return C.wick_module_get_parameter(o.c(), text, &parameter)
	})
	return Handle(parameter), err
}

// SetParameter puts a tensor in the place of a module's parameter.
func (o *Object) SetParameter(name string, parameter Handle) error {
	defer runtime.KeepAlive(o)
	return withText(name, func(text *C.char) *C.wick_error {
		return C.wick_module_set_parameter(o.c(), text, C.wick_tensor(parameter))
	})
}

// CountParameters counts the elements of a module's parameters.
func (o *Object) CountParameters() (trainable, frozen int, err error) {
	var counts [2]C.int64_t
	err = o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_module_count_parameters(h, &counts[0], &counts[1])
	})
	return int(counts[0]), int(counts[1]), err
}

// ZeroModuleGrad drops the gradients of a module's parameters.
func (o *Object) ZeroModuleGrad() error {
	forgetBackward()
	return o.do(func(h C.wick_handle) *C.wick_error { return C.wick_module_zero_grad(h) })
}

// Quantize turns the weights of a module's linear layers into that dtype.
func (o *Object) Quantize(dtype int) error {
	return o.do(func(h C.wick_handle) *C.wick_error {
		return C.wick_module_quantize(h, C.wick_dtype(dtype))
	})
}

// Summary returns a table of a module's layers.
func (o *Object) Summary() (string, error) {
	var text *C.char
	err := o.do(func(h C.wick_handle) *C.wick_error { return C.wick_module_summary(h, &text) })
	if err != nil {
		return "", err
	}
	return takeText(text), nil
}

// InitTensor runs the initialiser of that name.
func InitTensor(name string, tensor Handle, arguments Arguments) error {
	return withText(name, func(text *C.char) *C.wick_error {
		return C.wick_init_tensor(text, C.wick_tensor(tensor), arguments.c())
	})
}

// CalculateGain returns the recommended initialisation gain for a nonlinearity.
func CalculateGain(arguments Arguments) (float64, error) {
	var gain C.double
	err := check(C.wick_calculate_gain(arguments.c(), &gain))
	return float64(gain), err
}
