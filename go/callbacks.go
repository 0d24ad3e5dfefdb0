package wick

import (
	"slices"

	"example.com/wick/internal/abi"
)

// callback wraps body as a native callback that returns body's tensors.
func callback(body func(abi.Frame) ([]*Tensor, error)) abi.Callback {
	return func(frame abi.Frame) error {
		results, err := body(frame)
		if err != nil {
			return err
		}
		return handOver(results, frame.Return)
	}
}

func oneResultCallback(body func([]*Tensor) *Tensor) abi.Callback {
	return callback(func(frame abi.Frame) ([]*Tensor, error) {
		return []*Tensor{body(wrapAll(frame.Inputs()))}, nil
	})
}

func handOver(tensors []*Tensor, take func(abi.Handle) error) error {
	for _, t := range tensors {
		if err := t.do(take); err != nil {
			return err
		}
	}
	return nil
}

func datasetCallback(get func(int, *Generator) ([]*Tensor, error)) abi.Callback {
	return callback(func(frame abi.Frame) ([]*Tensor, error) {
		index, generator := frame.Example()
		return get(index, &Generator{object: generator})
	})
}

func collateCallback(collate func([][]*Tensor) ([]*Tensor, error)) abi.Callback {
	return callback(func(frame abi.Frame) ([]*Tensor, error) {
		fields := wrapAll(frame.Inputs())
		return collate(slices.Collect(slices.Chunk(fields, len(fields)/frame.Examples())))
	})
}

// Checkpoint does activation checkpointing: it calls function, and discards the tensors that were
// saved for backward. The backward pass recomputes them by calling function again, with the same
// random numbers and autocast state, so function must run the same ops each time.
//
// The function runs in its own scope, and must not modify its inputs. Pass as an input any tensor
// that a scope may free before the backward pass. It is safe to capture only long-lived tensors,
// such as parameters.
func Checkpoint(
	function func(inputs []*Tensor) ([]*Tensor, error),
	inputs ...*Tensor,
) (outputs []*Tensor, err error) {
	if function == nil {
		return nil, abi.Fail(ErrValue, "Checkpoint: the function is nil")
	}
	segment := callback(func(frame abi.Frame) ([]*Tensor, error) {
		return function(wrapAll(frame.Inputs()))
	})
	err = lend(inputs, func(handles []abi.Handle) error {
		made, err := abi.Checkpoint(segment, handles)
		if err == nil {
			outputs = wrapAll(made)
		}
		return err
	})
	return outputs, err
}

// Checkpoint is [Checkpoint] for a function with one input and one output, as in
// x.Checkpoint(layer.Forward).
func (t *Tensor) Checkpoint(function func(*Tensor) *Tensor) *Tensor {
	if function == nil {
		return Failed(abi.Fail(ErrValue, "Checkpoint: the function is nil"))
	}
	outputs, err := Checkpoint(onLists(function), t)
	if err != nil {
		return Failed(err)
	}
	return outputs[0]
}

// Hook is a handle to a registered hook. Discarding the handle leaves the hook registered.
type Hook struct{ object *abi.Object }

func newHook(
	register func(abi.Callback) (*abi.Object, error),
	body func([]*Tensor) []*Tensor,
) (*Hook, error) {
	object, err := register(callback(func(frame abi.Frame) ([]*Tensor, error) {
		return body(wrapAll(frame.Inputs())), nil
	}))
	if err != nil {
		return nil, err
	}
	return &Hook{object}, nil
}

// RegisterHook calls hook, in its own scope, each time t's gradient is computed. A non-nil result
// replaces the gradient. A failed result or a panic makes the backward pass fail.
func (t *Tensor) RegisterHook(hook func(gradient *Tensor) *Tensor) (*Hook, error) {
	if hook == nil {
		return nil, abi.Fail(ErrValue, "RegisterHook: the hook is nil")
	}
	register := func(callback abi.Callback) (object *abi.Object, err error) {
		err = t.do(func(handle abi.Handle) (err error) {
			object, err = abi.RegisterHook(handle, callback)
			return err
		})
		return object, err
	}
	return newHook(register, func(seen []*Tensor) []*Tensor { return []*Tensor{hook(seen[0])} })
}

// Remove removes the hook. A second call does nothing.
func (h *Hook) Remove() {
	// The only error is that it has been removed already.
	if h != nil && abi.HookRemove(h.object) == nil {
		h.object.Free()
	}
}

// FunctionContext carries state from the forward pass of one [Function] call to its backward pass.
type FunctionContext struct {
	// Saved is set by forward and read by backward. These tensors are checked for in-place changes,
	// are freed after use, and support higher-order gradients.
	Saved []*Tensor
	// NeedsInputGrad tells for each input whether its gradient is wanted.
	NeedsInputGrad []bool
}

// Pass is the forward or the backward pass of a [Function]. It runs in its own scope.
type Pass func(ctx *FunctionContext, tensors []*Tensor) ([]*Tensor, error)

func (pass Pass) callback(saves bool) abi.Callback {
	if pass == nil {
		return nil
	}
	return callback(func(frame abi.Frame) ([]*Tensor, error) {
		ctx := &FunctionContext{wrapAll(frame.Saved()), frame.Needs()}
		results, err := pass(ctx, wrapAll(frame.Inputs()))
		if err == nil && saves {
			err = handOver(ctx.Saved, frame.Save)
		}
		return results, err
	})
}

// Function is an op with a custom gradient, like PyTorch's autograd.Function.
type Function struct {
	name              string
	forward, backward abi.Callback
}

// NewFunction defines an op. The forward pass maps inputs to outputs with gradient recording
// disabled, and must not modify its inputs. The backward pass takes a gradient for each output and
// returns one for each input, where nil means zero. An error or a panic in either pass becomes the
// error of the call that ran it.
func NewFunction(name string, forward, backward Pass) *Function {
	return &Function{name, forward.callback(true), backward.callback(false)}
}

// Apply calls the function, and records it in the autograd graph.
func (f *Function) Apply(inputs ...*Tensor) (outputs []*Tensor, err error) {
	if f == nil {
		return nil, abi.Fail(ErrValue, "Apply: the function is nil")
	}
	err = lend(inputs, func(handles []abi.Handle) error {
		made, err := abi.ApplyFunction(f.name, f.forward, f.backward, handles)
		if err == nil {
			outputs = wrapAll(made)
		}
		return err
	})
	return outputs, err
}
