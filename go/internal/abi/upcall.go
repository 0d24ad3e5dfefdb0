package abi

import (
	"fmt"
	"iter"
	"runtime"
	"runtime/debug"
	"unsafe"

	"example.com/wick/internal/goroutine"
)

// upcall is the one Go function that the library calls.
func upcall(argument unsafe.Pointer) {
	call := (*CUpcall)(argument)
	callback := callbackOf(call.Callback)
	// The thread still has the caller's limits, stream and profile, as the engine has changed them.
	opened := &openBlock{settings: settings{native: call.Block, gradOff: "a callback"}}
	caller := effectiveSettings()
	opened.limits, opened.place = caller.limits, caller.place
	state := ownState.Find()
	hasTurn := state != nil && state.hasTurn.Load()
	err := contained(func() error {
		if hasTurn {
			defer continueTurn().end()
		}
		opened.bequeath("callback")
		return opened.run(func() error { return callback(Frame{call.Frame}) })
	})
	if err != nil {
		call.Error = nativeError(err)
	}
}

// exited is the error of a callback that has called runtime.Goexit, as t.Fatal does.
type exited struct{ goroutine uint64 }

func (exited) Error() string { return "wick: a callback has called runtime.Goexit" }

// resumeExit ends the goroutine whose callback has exited, now that the engine has unwound. After a
// callback on one of a loader's threads, the caller merely gets the error.
func resumeExit(err error) {
	//nolint:errorlint // An error that wraps it has been handled.
	if exit, ok := err.(exited); ok && exit.goroutine == goroutine.Number() {
		runtime.Goexit()
	}
}

// contained turns a panic or a Goexit into an error. Either would otherwise skip the engine's
// frames, with their locks and their changes to the thread. Only a goroutine's end stops a Goexit,
// so body gets a goroutine of its own. As a coroutine, that one runs on this same thread.
func contained(body func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = exited{goroutine.Number()}
		}
	}()
	next, _ := iter.Pull(func(func(struct{}) bool) {
		growStack(0)
		returned := false
		defer func() {
			switch value := recover(); {
			case value != nil:
				err = panicked(value)
			case !returned:
				// Pull would pass the Goexit on to its caller, but a panic takes its place.
				panic(exited{})
			}
		}()
		err, returned = body(), true
	})
	next()
	return err
}

// growStack grows a new goroutine's stack while it is empty, which costs far less than copying it
// several times under a callback's frames.
//
//go:noinline
func growStack(index int) byte {
	var frame [6 << 10]byte
	return frame[index]
}

func panicked(value any) error {
	cause, isError := value.(error)
	if !isError {
		cause = fmt.Errorf("%v", value)
	}
	return fmt.Errorf("a callback panicked: %w\n%s", cause, debug.Stack())
}

func nativeError(err error) cError {
	// A loader cancels the workers of an abandoned epoch, and never reads their errors, so a
	// cancellation is not stored. An error that merely wraps one must come back unchanged.
	if failure, ours := err.(*Error); ours && failure.Kind == ErrCancelled { //nolint:errorlint
		return errorNew(ErrorCancelled, failure.Message, 0)
	}
	// Sprint recovers from a panic in the error's Error method.
	return errorNew(ErrorValue, fmt.Sprint(err), crossing.put(err))
}
