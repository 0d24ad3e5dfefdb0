package wick

import (
	"slices"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// WithStrict makes it an error if an output is independent of an input. Otherwise that derivative
// is zero.
func WithStrict(strict bool) option.WithStrict {
	return option.New[option.WithStrict]("strict", strict)
}

// differentiate lends the inputs and v, and calls take with them and with function as a callback.
func differentiate(
	function func([]*Tensor) ([]*Tensor, error),
	inputs, v []*Tensor,
	options []DerivativeOption,
	take func(function abi.Callback, inputs, v []abi.Handle, arguments abi.Arguments) error,
) error {
	if function == nil {
		return abi.Fail(ErrValue, "the function to differentiate is nil")
	}
	run := callback(func(frame abi.Frame) ([]*Tensor, error) {
		return function(wrapAll(frame.Inputs()))
	})
	return lend(slices.Concat(inputs, v), func(handles []abi.Handle) error {
		return withArguments(option.List(options), nil, func(arguments abi.Arguments) error {
			return take(run, handles[:len(inputs)], handles[len(inputs):], arguments)
		})
	})
}

func derivativeBlocks(
	derive func(abi.Callback, []abi.Handle, abi.Arguments) ([]abi.Handle, error),
	function func([]*Tensor) ([]*Tensor, error),
	inputs []*Tensor,
	options []DerivativeOption,
) (blocks [][]*Tensor, err error) {
	take := func(run abi.Callback, inputs, _ []abi.Handle, arguments abi.Arguments) error {
		made, err := derive(run, inputs, arguments)
		if err == nil {
			blocks = slices.Collect(slices.Chunk(wrapAll(made), len(inputs)))
		}
		return err
	}
	err = differentiate(function, inputs, nil, options, take)
	return blocks, err
}

func jacobianProducts(
	multiply abi.JacobianProduct,
	function func([]*Tensor) ([]*Tensor, error),
	inputs, v []*Tensor,
	options []DerivativeOption,
) (outputs, products []*Tensor, err error) {
	take := func(run abi.Callback, inputs, v []abi.Handle, arguments abi.Arguments) error {
		values, made, err := multiply(run, inputs, v, arguments)
		if err == nil {
			outputs, products = wrapAll(values), wrapAll(made)
		}
		return err
	}
	err = differentiate(function, inputs, v, options, take)
	return outputs, products, err
}

// Jacobian returns, as block [i][j], the derivative of function's output i by its input j. A block
// has the sizes of that output followed by those of that input.
//
// Like [Hessian], [VJP] and [JVP], it calls function once, in its own scope. It works under
// [NoGrad], the inputs need not require a gradient, and no [Tensor.Grad] changes.
//
// Options: [WithCreateGraph], [WithStrict].
func Jacobian(
	function func(inputs []*Tensor) ([]*Tensor, error),
	inputs []*Tensor,
	options ...DerivativeOption,
) ([][]*Tensor, error) {
	return derivativeBlocks(abi.Jacobian, function, inputs, options)
}

// Hessian returns, as block [i][j], the second derivative by inputs i and j of a function that
// returns one tensor of one number.
func Hessian(
	function func(inputs []*Tensor) ([]*Tensor, error),
	inputs []*Tensor,
	options ...DerivativeOption,
) ([][]*Tensor, error) {
	return derivativeBlocks(abi.Hessian, function, inputs, options)
}

// VJP returns function's outputs, and the vector-Jacobian product for each input. The vector v has
// a tensor like each output, and may be nil if the output is one number.
func VJP(
	function func(inputs []*Tensor) ([]*Tensor, error),
	inputs, v []*Tensor,
	options ...DerivativeOption,
) (outputs, products []*Tensor, err error) {
	return jacobianProducts(abi.VJP, function, inputs, v, options)
}

// JVP returns function's outputs, and the Jacobian-vector product for each output. The vector v has
// a tensor like each input, and may be nil if the input is one number.
func JVP(
	function func(inputs []*Tensor) ([]*Tensor, error),
	inputs, v []*Tensor,
	options ...DerivativeOption,
) (outputs, products []*Tensor, err error) {
	return jacobianProducts(abi.JVP, function, inputs, v, options)
}

// onLists adapts a function of one tensor. A nil one stays nil, so that it is reported.
func onLists(function func(*Tensor) *Tensor) func([]*Tensor) ([]*Tensor, error) {
	if function == nil {
		return nil
	}
	return func(inputs []*Tensor) ([]*Tensor, error) { return []*Tensor{function(inputs[0])}, nil }
}

func listOfOptional(t *Tensor) []*Tensor {
	if t == nil {
		return nil
	}
	return []*Tensor{t}
}

func onlyBlock(blocks [][]*Tensor, err error) *Tensor {
	if err != nil {
		return Failed(err)
	}
	return blocks[0][0]
}

func onlyProduct(outputs, products []*Tensor, err error) (output, product *Tensor) {
	if err != nil {
		// The results share one error, so reading it from either marks it as read.
		output = Failed(err)
		return output, output.Share()
	}
	return outputs[0], products[0]
}

// Jacobian is [Jacobian] at t, for a function with one input and one output.
func (t *Tensor) Jacobian(function func(*Tensor) *Tensor, options ...DerivativeOption) *Tensor {
	return onlyBlock(Jacobian(onLists(function), []*Tensor{t}, options...))
}

// Hessian is [Hessian] at t, for a function with one input.
func (t *Tensor) Hessian(function func(*Tensor) *Tensor, options ...DerivativeOption) *Tensor {
	return onlyBlock(Hessian(onLists(function), []*Tensor{t}, options...))
}

// VJP is [VJP] at t, for a function with one input and one output.
func (t *Tensor) VJP(
	function func(*Tensor) *Tensor,
	v *Tensor,
	options ...DerivativeOption,
) (output, product *Tensor) {
	return onlyProduct(VJP(onLists(function), []*Tensor{t}, listOfOptional(v), options...))
}

// JVP is [JVP] at t, for a function with one input and one output.
func (t *Tensor) JVP(
	function func(*Tensor) *Tensor,
	v *Tensor,
	options ...DerivativeOption,
) (output, product *Tensor) {
	return onlyProduct(JVP(onLists(function), []*Tensor{t}, listOfOptional(v), options...))
}

// SetDetectAnomaly sets whether a backward pass, on any goroutine, fails at the first op whose
// gradient has a NaN. The error names that op. It reads every gradient, so it is for debugging.
func SetDetectAnomaly(enabled bool) error { return abi.SetDetectAnomaly(enabled) }

// IsAnomalyEnabled reports what [SetDetectAnomaly] has set.
func IsAnomalyEnabled() (bool, error) { return abi.IsAnomalyEnabled() }
