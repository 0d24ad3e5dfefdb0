package abi

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
)

// The kinds of error.
var (
	ErrShape     = errors.New("wick: bad shape")
	ErrDType     = errors.New("wick: bad dtype")
	ErrDevice    = errors.New("wick: bad device")
	ErrValue     = errors.New("wick: bad value")
	ErrIndex     = errors.New("wick: bad index")
	ErrAutograd  = errors.New("wick: no gradient")
	ErrMemory    = errors.New("wick: out of memory")
	ErrIO        = errors.New("wick: input or output failed")
	ErrFormat    = errors.New("wick: bad file")
	ErrFreed     = errors.New("wick: freed")
	ErrCancelled = errors.New("wick: cancelled")
	ErrLibrary   = errors.New("wick: the native library cannot be loaded")
)

// The kinds, in the order of their C error codes, which start at 1.
var kinds = []error{
	ErrShape, ErrDType, ErrDevice, ErrValue, ErrIndex, ErrAutograd, ErrMemory, ErrIO, ErrFormat,
	ErrFreed, ErrCancelled,
}

// Error is a failure, with the place in the caller's code where it arose.
type Error struct {
	// Kind is one of the Err values, or an error of the program's own.
	Kind error
	// Message names the op and the values at fault.
	Message string
	// File and Line are those of the call.
	File string
	Line int

	seen atomic.Bool
}

func (e *Error) Error() string {
	if e.File == "" {
		return "wick: " + e.Message
	}
	return fmt.Sprintf(
		"wick: %s (%s:%d)",
		e.Message,
		e.File[strings.LastIndex(e.File, "/")+1:],
		e.Line,
	)
}

// Unwrap returns the kind, for errors.Is.
func (e *Error) Unwrap() error { return e.Kind }

// See marks the error as read by the program, and returns it.
func See(e *Error) error {
	e.seen.Store(true)
	return e
}

// Seen reports whether See has been called on the error.
func Seen(e *Error) bool { return e.seen.Load() }

var modulePath = strings.TrimSuffix(reflect.TypeFor[Error]().PkgPath(), "/internal/abi")

var moduleFolder = func() string {
	_, file, _, _ := runtime.Caller(0)
	return strings.TrimSuffix(file, "internal/abi/errors.go")
}()

// isOurs reports whether a stack frame is in this module. It checks both the function name and the
// file name, because an inlined closure takes its caller's package, and generated wrappers have no
// folder.
func isOurs(frame runtime.Frame) bool {
	rest, byName := strings.CutPrefix(frame.Function, modulePath)
	byName = byName && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "/"))
	rest, byFile := strings.CutPrefix(frame.File, moduleFolder)
	byFile = byFile && !strings.HasPrefix(rest, "examples/")
	return (byName || byFile) && !strings.HasSuffix(frame.File, "_test.go") ||
		strings.HasPrefix(frame.Function, "runtime.") ||
		strings.HasPrefix(frame.Function, "iter.")
}

// Fail makes an error that points to the nearest caller outside this module.
func Fail(kind error, format string, args ...any) *Error {
	failure := &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
	var callers [96]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); !isOurs(frame) {
			failure.File, failure.Line = frame.File, frame.Line
			break
		}
	}
	return failure
}

func check(failure cError) error {
	if failure == 0 {
		return nil
	}
	return takeError(failure)
}

func takeError(failure cError) error {
	defer errorFree(failure)
	if err := crossing.take(errorTag(failure)); err != nil {
		resumeExit(err)
		return err
	}
	message := errorMessage(failure)
	// A tensor released by Free is rejected before it reaches C, so the cause here is certainly its
	// scope.
	if start, scoped := strings.CutSuffix(message, ", perhaps by the end of its scope"); scoped {
		message = start + " by the end of its Scope, Tidy or Infer: " +
			"use Keep, or return it from Tidy"
	}
	kind := kinds[errorKind(failure)-1]
	block := InheritedGradOff()
	if block != "" && strings.Contains(message, "does not require a gradient") {
		message += ". This goroutine was started inside " + block + ", so it records no " +
			"gradients: wrap its work in EnableGrad"
	}
	return Fail(kind, "%s", message)
}
