package wick

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/cgo"
	"slices"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// block is an open Scope, Tidy, NoGrad, Infer or Cancellable. Only its own goroutine touches it.
type block struct{ failures []*Error }

func noteInBlock(failure *Error) {
	tag := abi.ScopeTag()
	if tag == 0 {
		return
	}
	b := cgo.Handle(tag).Value().(*block)
	// Errors that have been read are dropped, so that a long loop of handled failures stays small.
	if len(b.failures) == cap(b.failures) {
		b.failures = slices.DeleteFunc(b.failures, abi.Seen)
	}
	if n := len(b.failures); n == 0 || b.failures[n-1] != failure {
		b.failures = append(b.failures, failure)
	}
}

// run calls body inside a native scope. It returns body's error, or the error that an accessor
// panicked with, or else the first error of a failed tensor that was never read.
func run(scope abi.Scope, body func() error) (err error) {
	if body == nil {
		return abi.Fail(ErrValue, "the function is nil")
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	b := &block{}
	tag := cgo.NewHandle(b)
	defer tag.Delete()
	scope.Tag = uintptr(tag)
	if err := scope.Begin(); err != nil {
		return err
	}
	defer abi.EndScope()
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Error:
			err = value
		default:
			panic(value)
		}
	}()
	if err := body(); err != nil {
		return err
	}
	for _, failure := range b.failures {
		if !abi.Seen(failure) {
			return abi.See(failure)
		}
	}
	return nil
}

// Scope calls body, and then frees the tensors created inside it, except those on which
// [Tensor.Keep] was called. It returns body's error, or else the first error of a failed tensor
// that body never read. An error that a call returns counts as read, even if body discards it.
//
// Like [Tidy], [NoGrad], [Infer] and the other functions that wrap a body, it locks the goroutine
// to its OS thread. So a goroutine that body starts inherits no scope or mode, and each call in
// progress holds a thread. Using one iterator from iter.Pull both inside and outside body crashes
// the process.
func Scope(body func() error) error { return run(abi.Scope{}, body) }

// Tidy is a [Scope] that hands its result to the enclosing scope, or to the caller if there is
// none.
func Tidy(body func() *Tensor) *Tensor {
	results, err := TidyAll(func() []*Tensor { return []*Tensor{body()} })
	if err != nil {
		return Failed(err)
	}
	return results[0]
}

// TidyAll is [Tidy] for several results, of which any may be nil.
func TidyAll(body func() []*Tensor) (results []*Tensor, err error) {
	var unscoped []*Tensor
	err = Scope(func() error {
		results = body()
		return lend(results, func(handles []abi.Handle) error {
			for i, handle := range handles {
				if handle == 0 {
					continue
				}
				scoped, err := abi.Escape(handle)
				if err != nil {
					return err
				}
				if !scoped {
					unscoped = append(unscoped, results[i])
				}
			}
			return nil
		})
	})
	for _, t := range unscoped {
		t.leaveToCollector()
	}
	if err != nil {
		return nil, err
	}
	return results, nil
}

// NoGrad calls body with gradient recording disabled. It frees no tensors: new ones belong to the
// enclosing scope.
func NoGrad(body func() error) error {
	return run(abi.Scope{KeepTensors: true, Grad: abi.GradOff}, body)
}

// EnableGrad calls body with gradient recording enabled, even inside [NoGrad] or [Infer].
func EnableGrad(body func() error) error {
	return run(abi.Scope{KeepTensors: true, Grad: abi.GradOn}, body)
}

// IsGradEnabled reports whether autograd records the ops that this goroutine runs.
func IsGradEnabled() bool { return abi.IsGradEnabled() }

// WithThreads makes each op inside [Infer] or [Cancellable] use at most count threads.
func WithThreads(count int) option.WithThreads {
	return option.New[option.WithThreads]("threads", count)
}

// Infer is a [Scope] with gradient recording disabled, whose ops fail once ctx is done. The error
// then matches both [ErrCancelled] and the context's error.
//
// Options: [WithThreads].
func Infer(ctx context.Context, body func() error, options ...InferOption) error {
	return runUntil(ctx, abi.Scope{Grad: abi.GradOff}, body, option.List(options))
}

// Cancellable calls body so that its ops fail once ctx is done. Unlike [Infer], it frees no tensors
// and leaves gradient recording unchanged.
func Cancellable(ctx context.Context, body func() error, options ...InferOption) error {
	return runUntil(ctx, abi.Scope{KeepTensors: true}, body, option.List(options))
}

func runUntil(
	ctx context.Context,
	scope abi.Scope,
	body func() error,
	options []option.Setting,
) (err error) {
	if err := option.Read(options, map[string]any{"threads": &scope.Threads}); err != nil {
		return err
	}
	if ctx == nil {
		return abi.Fail(ErrValue, "the context is nil")
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ErrCancelled, ctx.Err())
	}
	if ctx.Done() != nil {
		if scope.Cancel, err = abi.NewFlag(); err != nil {
			return err
		}
		flag := scope.Cancel
		defer abi.Free(flag)
		defer context.AfterFunc(ctx, func() { abi.SetFlag(flag) })()
	}
	if err = run(scope, body); errors.Is(err, ErrCancelled) && ctx.Err() != nil {
		return fmt.Errorf("%w: %w", err, ctx.Err())
	}
	return err
}
