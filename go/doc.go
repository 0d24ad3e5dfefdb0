// Package wick is a small, fast tensor and autograd engine, with PyTorch's names and answers.
//
// An op returns a *Tensor, so calls chain. A failure travels down the chain until [Tensor.Result],
// [Tensor.Err] or [Tensor.Must] ends it. Calls that act, such as [Tensor.Backward], return an
// error. An accessor such as [Tensor.Shape] panics on a failed tensor, and [Scope], [Tidy],
// [NoGrad] and [Infer] turn that panic back into the error.
//
// Tensors live in native memory. One that is made inside a [Scope] is freed at its end; any other
// by [Tensor.Free], or else by the garbage collector, which the package starts as native memory
// grows. Layers, loaders and all other objects end as garbage too.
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
		Block:   run,
		State:   stateOf,
		Tensors: tensorsOf,
		Save:    saveState,
		Load:    loadState,
	}
}

// Error is the type of the package's errors. Its field Kind is one of the values below, for
// errors.Is. Message names the op and the values at fault, and File and Line are those of the call.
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
)
