package wick

import (
	"errors"
	"runtime"
	"unsafe"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// op is an op's number in the library's table.
type op int

// call runs the op with a single native call. It does not mark the error as read.
func (o op) call(options []option.Setting, args []any) (abi.Result, error) {
	var room [6]abi.Value
	arguments, failure := pack(room[:0], options, args)
	if failure != nil {
		return abi.Result{}, failure
	}
	result, err := abi.Call(int(o), arguments)
	runtime.KeepAlive(options)
	runtime.KeepAlive(args)
	return result, err
}

// report is like call, but marks the error as read, for a caller that returns it.
func (o op) report(options []option.Setting, args []any) (abi.Result, error) {
	result, err := o.call(options, args)
	if err == nil {
		return result, nil
	}
	if failure := (*Error)(nil); errors.As(err, &failure) {
		err = abi.See(failure)
	}
	return result, err
}

// usable returns the handle of an argument that is a valid, unfreed tensor, or else 0.
func usable(arg any) abi.Handle {
	if t, ok := arg.(*Tensor); ok && t != nil {
		if handle := t.handle(); handle != freed {
			return handle
		}
	}
	return 0
}

func (o op) one(options []option.Setting, args ...any) *Tensor {
	// Fast path: most calls take one or two tensors, and packing would measurably slow a small op.
	if len(options) == 0 && len(args) <= 2 {
		var second abi.Handle
		if len(args) == 2 {
			second = usable(args[1])
		}
		if first := usable(args[0]); first != 0 && (second != 0 || len(args) == 1) {
			handle, err := abi.CallOnTensors(int(o), first, second)
			runtime.KeepAlive(args)
			return wrap(handle, err)
		}
	}
	result, err := o.call(options, args)
	return wrap(abi.Handle(result.Integer), err)
}

// several runs an op that returns count tensors. An undefined result is nil.
func (o op) several(count int, options []option.Setting, args ...any) []*Tensor {
	result, err := o.call(options, args)
	if err == nil {
		return wrapAll(result.Tensors)
	}
	members := []*Tensor{Failed(err)}
	for len(members) < count {
		members = append(members, &Tensor{failure: members[0].failure})
	}
	return members
}

func (o op) list(options []option.Setting, args ...any) ([]*Tensor, error) {
	result, err := o.report(options, args)
	if err != nil {
		return nil, err
	}
	return wrapAll(result.Tensors), nil
}

func (o op) truth(options []option.Setting, args ...any) (bool, error) {
	result, err := o.report(options, args)
	return result.Integer != 0, err
}

func (o op) act(options []option.Setting, args ...any) error {
	_, err := o.report(options, args)
	return err
}

// Call runs the op of that name, as [Ops] lists it. The arguments are its parameters in order, and
// any of them may be an [Option]. An in-place op returns no tensor, and a predicate returns a bool
// tensor.
func Call(name string, args ...any) ([]*Tensor, error) {
	number, err := abi.OpFind(name)
	if err != nil {
		return nil, err
	}
	var options []Option
	var positional []any
	for _, arg := range args {
		if named, isOption := arg.(Option); isOption {
			options = append(options, named)
		} else {
			positional = append(positional, arg)
		}
	}
	result, err := op(number).report(option.List(options), positional)
	switch {
	case err != nil:
		return nil, err
	case result.Kind == abi.ValueTensor:
		return wrapAll([]abi.Handle{abi.Handle(result.Integer)}), nil
	case result.Kind == abi.ValueBool:
		return []*Tensor{FromValues(result.Integer != 0)}, nil
	}
	return wrapAll(result.Tensors), nil
}

// OpInfo describes an op, for [Call].
type OpInfo struct {
	Name, Doc string
	// Kind is "op", "view" or "in_place".
	Kind       string
	Parameters []ParameterInfo
}

// ParameterInfo describes a parameter of an op.
type ParameterInfo struct {
	Name, Type string
	// Default is empty for a parameter that is required.
	Default string
	// ByNameOnly is set for a parameter that cannot be given by position.
	ByNameOnly bool
}

// Ops lists every op of the library, or none if the library cannot be loaded.
func Ops() (all []OpInfo) {
	for number := range abi.OpCount() {
		// Each number below the count is valid.
		native, _ := abi.OpGetInfo(number)
		info := OpInfo{abi.Text(native.Name), abi.Text(native.Doc), abi.Text(native.Kind), nil}
		for _, p := range unsafe.Slice(native.Parameters, native.ParameterCount) {
			info.Parameters = append(info.Parameters, ParameterInfo{
				abi.Text(p.Name), abi.Text(p.Type), abi.Text(p.DefaultValue), p.IsOption != 0,
			})
		}
		all = append(all, info)
	}
	return all
}
