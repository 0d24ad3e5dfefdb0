// Package wick is a small, fast tensor and autograd engine, with PyTorch's names and results.
//
// An op returns a *Tensor, so calls chain. If an op fails, it returns a failed tensor, which
// carries the error down the chain until [Tensor.Result], [Tensor.Err] or [Tensor.Must] reads it.
// Calls with side effects, such as [Tensor.Backward], return an error. An accessor such as
// [Tensor.Shape] panics on a failed tensor, and [Scope], [Tidy], [NoGrad] and [Infer] turn that
// panic back into the error.
//
// Tensors live in native memory. A tensor that is created inside a [Scope] is freed when the scope
// ends. Any other is freed by [Tensor.Free], or else by the garbage collector, which the package
// triggers as native memory grows. Layers, loaders and all other objects are garbage collected too.
package wick

import (
	"example.com/wick/internal/abi"
	"example.com/wick/internal/bridge"
)

// Internal is for the module's other packages. Programs cannot call it.
func Internal(bridge.Key) *bridge.Core[Tensor, Generator, Hook] {
	return &bridge.Core[Tensor, Generator, Hook]{
		Wrap:    wrap,
		Lend:    lend,
		Pack:    withArguments,
		Dataset: datasetCallback,
		Collate: collateCallback,
		Hook:    newHook,
		State:   stateOf,
		Tensors: tensorsOf,
		Save:    saveState,
		Load:    loadState,
	}
}

// Error is the type of the package's errors. Its field Kind is one of the values below, for
// errors.Is. Message names the op and the offending values, and File and Line locate the call.
type Error = abi.Error

// The kinds of error.
var (
	ErrShape     = abi.ErrShape
	ErrDType     = abi.ErrDType
	ErrDevice    = abi.ErrDevice
	ErrValue     = abi.ErrValue
	ErrIndex     = abi.ErrIndex
	ErrAutograd  = abi.ErrAutograd
	ErrMemory    = abi.ErrMemory
	ErrIO        = abi.ErrIO
	ErrFormat    = abi.ErrFormat
	ErrFreed     = abi.ErrFreed
	ErrCancelled = abi.ErrCancelled
	ErrLibrary   = abi.ErrLibrary
)
