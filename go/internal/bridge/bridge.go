// Package bridge lets the module's other packages reach what package wick does not export.
package bridge

import "example.com/wick/internal/abi"

// Core is what package wick offers, for its types of tensor, option and generator.
type Core[Tensor, Option, Generator any] struct {
	// Wrap returns the tensor for the outcome of a call.
	Wrap func(abi.Handle, error) *Tensor
	// Lend calls use with the tensors' handles, unless one of them has failed.
	Lend func(tensors []*Tensor, use func([]abi.Handle) error) error
	// Pack calls use with arguments and options as C takes them.
	Pack func(options []Option, args []any, use func(abi.Arguments) error) error
	// Dataset returns the callback that asks get for examples.
	Dataset func(get func(int, *Generator) ([]*Tensor, error)) abi.Callback
	// Collate returns the callback that asks collate to make a batch of examples.
	Collate func(collate func([][]*Tensor) ([]*Tensor, error)) abi.Callback
	// Hook registers a callback from tensors to one, and returns the wick.Hook.
	Hook func(register func(abi.Callback) (*abi.Object, error), body func([]*Tensor) *Tensor) (any, error)
	// Block calls body as the blocks of package wick do.
	Block func(scope abi.Scope, body func() error) error
	// State returns the native state of named tensors.
	State func(map[string]*Tensor) (*abi.Object, error)
	// Tensors is the reverse, for the outcome of a call. It frees the state.
	Tensors func(*abi.Object, error) (map[string]*Tensor, error)
}

// Wick is the Core of package wick, which sets it as it starts.
var Wick any

// Native returns the nn.Native for a module. Package nn sets it as it starts.
var Native func(*abi.Object) any

// Make returns the object that build makes from arguments and options.
func (c *Core[Tensor, Option, Generator]) Make(
	options []Option,
	args []any,
	build func(abi.Arguments) (*abi.Object, error),
) (object *abi.Object, err error) {
	err = c.Pack(options, args, func(arguments abi.Arguments) (err error) {
		if object, err = build(arguments); err == nil {
			object.KeepCallbacksOf(arguments.Objects...)
		}
		return err
	})
	return object, err
}

// WithState calls use with the native state of named tensors.
func (c *Core[Tensor, Option, Generator]) WithState(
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
