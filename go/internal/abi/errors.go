// Package abi is the only package that calls libwick. It works with handles, and does not know the
// Go Tensor type.
package abi

/*
#include <stdlib.h>
#include <wick/wick.h>

#define WICK_GO_MAJOR 0
#define WICK_GO_MINOR 1
#if WICK_VERSION_MAJOR * 1000 + WICK_VERSION_MINOR < WICK_GO_MAJOR * 1000 + WICK_GO_MINOR
#error "This package is newer than the installed Wick. Run make install in its checkout."
#endif
*/
import "C"

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"sync/atomic"
	"unsafe"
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
// file name, because an inlined closure takes its caller's package, and the files that cgo
// generates have no folder.
func isOurs(frame runtime.Frame) bool {
	rest, byName := strings.CutPrefix(frame.Function, modulePath)
	byName = byName && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "/"))
	rest, byFile := strings.CutPrefix(frame.File, moduleFolder)
	byFile = byFile && !strings.HasPrefix(rest, "examples/")
	return (byName || byFile) && !strings.HasSuffix(frame.File, "_test.go") ||
		strings.HasPrefix(frame.Function, "runtime.")
}

// Fail makes an error that points to the nearest caller outside this module.
func Fail(kind error, format string, args ...any) *Error {
	failure := &Error{Kind: kind, Message: fmt.Sprintf(format, args...)}
	var callers [32]uintptr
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

func check(failure *C.wick_error) error {
	if failure == nil {
		return nil
	}
	defer C.wick_error_free(failure)
	if err := crossing.take(uint64(C.wick_error_tag(failure))); err != nil {
		return err
	}
	message := C.GoString(C.wick_error_message(failure))
	// A tensor released by Free is rejected before it reaches C, so the cause here is certainly its
	// scope.
	if start, scoped := strings.CutSuffix(message, ", perhaps by the end of its scope"); scoped {
		message = start + " by the end of its Scope, Tidy or Infer: " +
			"use Keep, or return it from Tidy"
	}
	kind := ErrValue
	if number := int(C.wick_error_kind(failure)); number <= len(kinds) {
		kind = kinds[number-1]
	}
	return Fail(kind, "%s", message)
}

func init() {
	if err := check(C.wick_check_version(C.WICK_GO_MAJOR, C.WICK_GO_MINOR)); err != nil {
		panic(err)
	}
}

// Version returns the library's version.
func Version() string { return C.GoString(C.wick_version()) }

// withText passes text to call as a C string. It rejects a NUL byte, which would silently truncate
// the string.
func withText(text string, call func(*C.char) *C.wick_error) error {
	if strings.ContainsRune(text, 0) {
		return Fail(ErrValue, "%q contains a zero byte", text)
	}
	copied := C.CString(text)
	defer C.free(unsafe.Pointer(copied))
	return check(call(copied))
}

func takeText(text *C.char) string {
	defer C.wick_buffer_free(unsafe.Pointer(text))
	return C.GoString(text)
}

func flag(holds bool) C.wick_bool {
	if holds {
		return 1
	}
	return 0
}
