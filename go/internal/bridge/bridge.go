// Package bridge declares the internals that the module's packages share with each other but not
// with users. Each package has a function Internal, which takes a [Key] and returns its internals.
package bridge

import (
	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Key cannot be made outside the module.
type Key struct{ _ struct{} }

// Core holds the internals of package wick, parameterised by its tensor, generator and hook types.
type Core[Tensor, Generator, Hook any] struct {
	// Wrap returns the tensor for the outcome of a call.
	Wrap func(abi.Handle, error) *Tensor
	// Lend calls use with the tensors' handles, unless one of them has failed.
	Lend func(tensors []*Tensor, use func([]abi.Handle) error) error
	// Pack calls use with the arguments and options, packed for C.
	Pack func(options []option.Setting, args []any, use func(abi.Arguments) error) error
	// Dataset returns the callback that asks get for examples.
	Dataset func(get func(int, *Generator) ([]*Tensor, error)) abi.Callback
	// Collate returns the callback that asks collate to make a batch of examples.
	Collate func(collate func([][]*Tensor) ([]*Tensor, error)) abi.Callback
	// Hook registers a callback from tensors to tensors.
	Hook func(
		register func(abi.Callback) (*abi.Object, error),
		body func([]*Tensor) []*Tensor,
	) (*Hook, error)
	// State converts named tensors to a native state dict.
	State func(map[string]*Tensor) (*abi.Object, error)
	// Tensors converts a call's native state dict to named tensors, and frees the state dict.
	Tensors func(*abi.Object, error) (map[string]*Tensor, error)
	// Save writes a state dict, with the options of wick.Save.
	Save func(state *abi.Object, path string, options []option.Setting) error
	// Load calls read, with the options of wick.Load.
	Load func(options []option.Setting, read func(abi.Arguments) (*abi.Object, error)) (*abi.Object, error)
}

// Make returns the object that build makes from arguments and options.
func (c *Core[Tensor, Generator, Hook]) Make(
	options []option.Setting,
	args []any,
	build func(abi.Arguments) (*abi.Object, error),
) (object *abi.Object, err error) {
	err = c.Pack(options, args, func(arguments abi.Arguments) (err error) {
		object, err = build(arguments)
		return err
	})
	return object, err
}

// MakeNamed is like Make, for a function that first takes a name or some other text.
func (c *Core[Tensor, Generator, Hook]) MakeNamed(
	build func(string, abi.Arguments) (*abi.Object, error),
	name string,
	options []option.Setting,
	args ...any,
) (*abi.Object, error) {
	return c.Make(options, args, func(arguments abi.Arguments) (*abi.Object, error) {
		return build(name, arguments)
	})
}

// MakeFrom is like Make, for a function that first takes an object.
func (c *Core[Tensor, Generator, Hook]) MakeFrom(
	build func(*abi.Object, abi.Arguments) (*abi.Object, error),
	source *abi.Object,
	options []option.Setting,
) (*abi.Object, error) {
	return c.Make(options, nil, func(arguments abi.Arguments) (*abi.Object, error) {
		return build(source, arguments)
	})
}

// Apply returns the tensor that an object's function makes from x.
func (c *Core[Tensor, Generator, Hook]) Apply(
	function func(*abi.Object, abi.Handle) (abi.Handle, error),
	object *abi.Object,
	x *Tensor,
) *Tensor {
	var result abi.Handle
	err := c.Lend([]*Tensor{x}, func(handles []abi.Handle) (err error) {
		result, err = function(object, handles[0])
		return err
	})
	return c.Wrap(result, err)
}

// ApplyInTurn is like Apply, for a function that runs a model.
func (c *Core[Tensor, Generator, Hook]) ApplyInTurn(
	function func(*abi.Object, abi.Handle) (abi.Handle, error),
	model *abi.Object,
	x *Tensor,
) *Tensor {
	return c.Apply(func(model *abi.Object, x abi.Handle) (abi.Handle, error) {
		return abi.Queued(func() (abi.Handle, error) { return function(model, x) })
	}, model, x)
}

// LoadInto calls an object's function that loads a state dict.
func (c *Core[Tensor, Generator, Hook]) LoadInto(
	load func(object, state *abi.Object) error,
	object *abi.Object,
	tensors map[string]*Tensor,
) error {
	return c.WithState(tensors, func(state *abi.Object) error { return load(object, state) })
}

// WithState calls use with the tensors as a native state dict.
func (c *Core[Tensor, Generator, Hook]) WithState(
	tensors map[string]*Tensor,
	use func(*abi.Object) error,
) error {
	state, err := c.State(tensors)
	if err != nil {
		return err
	}
	defer state.Free()
	return use(state)
}

// Modules holds the internals of package nn, parameterised by its Native type.
type Modules[Native any] struct {
	// Adopt returns the network that owns a native module.
	Adopt func(*abi.Object) Native
	// WithModule calls use with a native module of a model's parts.
	WithModule func(model any, use func(*abi.Object) error) error
}

// Stateful is the native side of a value that a checkpoint can hold.
type Stateful struct {
	Object *abi.Object
	// Loaded, unless it is nil, is called after a load that has succeeded.
	Loaded func()
}

// StatefulOf returns the native side of a value of package optim or data. It returns false for a
// value of another package.
type StatefulOf func(value any) (Stateful, bool)
