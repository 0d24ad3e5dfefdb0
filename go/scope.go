package wick

import (
	"context"

	"example.com/wick/internal/abi"
	"example.com/wick/internal/option"
)

// Scope calls body, and then frees the tensors created inside it, except those on which
// [Tensor.Keep] was called. It returns body's error, or else the first error of a failed tensor
// that body never read. An error that a call returns counts as read, even if body discards it.
//
// A scope belongs to its goroutine, so it frees no tensor that another goroutine creates.
func Scope(body func() error) error { return abi.Block{FreesTensors: true}.Run(body) }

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
				scoped, err := abi.TensorEscape(handle)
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
// enclosing scope. A goroutine that body starts keeps this mode for life.
func NoGrad(body func() error) error {
	return abi.Block{Name: "NoGrad", Grad: abi.GradOff}.Run(body)
}

// EnableGrad calls body with gradient recording enabled, even inside [NoGrad] or [Infer].
func EnableGrad(body func() error) error {
	return abi.Block{Name: "EnableGrad", Grad: abi.GradOn}.Run(body)
}

// IsGradEnabled reports whether autograd records the ops that this goroutine runs.
func IsGradEnabled() bool { return abi.IsGradEnabled() }

// WithThreads makes each op inside [Infer] or [Cancellable] use at most count threads.
func WithThreads(count int) option.WithThreads {
	return option.New[option.WithThreads]("threads", count)
}

// Infer is a [Scope] with gradient recording disabled, whose ops fail once ctx is done. The error
// then matches both [ErrCancelled] and the context's error. A goroutine that body starts keeps the
// gradient mode for life, and has the context and the thread limit until Infer returns.
//
// Options: [WithThreads].
func Infer(ctx context.Context, body func() error, options ...InferOption) error {
	block := abi.Block{Name: "Infer", FreesTensors: true, Grad: abi.GradOff}
	return runUntil(ctx, block, body, options)
}

// Cancellable calls body so that its ops fail once ctx is done. Unlike [Infer], it frees no tensors
// and leaves gradient recording unchanged.
func Cancellable(ctx context.Context, body func() error, options ...InferOption) error {
	return runUntil(ctx, abi.Block{Name: "Cancellable"}, body, options)
}

func runUntil(
	ctx context.Context,
	block abi.Block,
	body func() error,
	options []InferOption,
) error {
	err := option.Read(option.List(options), map[string]any{"threads": &block.Threads})
	switch {
	case err != nil:
		return err
	case block.Threads < 0:
		return abi.Fail(ErrValue, "threads cannot be negative, as %d is", block.Threads)
	case ctx == nil:
		return abi.Fail(ErrValue, "the context is nil")
	}
	block.Context = ctx
	return block.Run(body)
}
