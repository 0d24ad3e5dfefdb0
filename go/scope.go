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
	// Those that have been read make room, so that a long loop of handled failures stays small.
	if len(b.failures) == cap(b.failures) {
		b.failures = slices.DeleteFunc(b.failures, abi.Seen)
	}
	if n := len(b.failures); n == 0 || b.failures[n-1] != failure {
		b.failures = append(b.failures, failure)
	}
}

// run calls body inside a native scope. It returns body's error, or the one that an accessor
// panicked with, or the first failure that nobody read.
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

// Scope calls body, and then frees the tensors made inside it, but for those that [Tensor.Keep] has
// taken out. It returns body's error, or else that of the first failed tensor in it whose error
// nobody read. An error that a call returns counts as read, even if body drops it.
//
// Like the other blocks, it locks the goroutine to its thread. So a goroutine that body starts
// inherits nothing, each open block holds a thread, and an iterator from iter.Pull must not be
// used on both sides of a block's edge, which ends the process.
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

// NoGrad calls body with recording off. It frees nothing: tensors go to the enclosing scope.
func NoGrad(body func() error) error {
	return run(abi.Scope{KeepTensors: true, Grad: abi.GradOff}, body)
}

// EnableGrad is the reverse of [NoGrad], for gradients inside one or inside [Infer].
func EnableGrad(body func() error) error {
	return run(abi.Scope{KeepTensors: true, Grad: abi.GradOn}, body)
}

// IsGradEnabled reports whether this goroutine records ops for backward.
func IsGradEnabled() bool { return abi.IsGradEnabled() }

// WithThreads makes each op inside [Infer] or [Cancellable] use at most count threads.
func WithThreads(count int) option.WithThreads {
	return option.New[option.WithThreads]("threads", count)
}

// Infer is a [Scope] with recording off, whose ops fail once ctx ends. The error then matches both
// [ErrCancelled] and the context's.
//
// Options: [WithThreads].
func Infer(ctx context.Context, body func() error, options ...InferOption) error {
	return runUntil(ctx, abi.Scope{Grad: abi.GradOff}, body, option.List(options))
}

// Cancellable calls body so that its ops fail once ctx ends, as in [Infer], but it changes nothing
// else.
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
