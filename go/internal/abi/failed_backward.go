package abi

import (
	"bytes"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
)

// The engine refuses a step after a backward that it has seen fail. But a failed forward pass gives
// a loss that never reaches it, and errors.Join(loss.Backward(), optimizer.Step()) steps all the
// same. Such a loss knows no parameters, so the failure is noted for its goroutine.
var failedBackwards = struct {
	mutex       sync.Mutex
	byGoroutine map[uint64]error
	// It spares the usual step the lock, and the look at its stack.
	count atomic.Int64
}{byGoroutine: map[uint64]error{}}

// mostFailedBackwards bounds what is kept for goroutines that have ended with a failure.
const mostFailedBackwards = 4096

// goroutineID reads the number from the first line of a trace: "goroutine 7 [running]:".
func goroutineID() uint64 {
	var start [40]byte
	words := bytes.Fields(start[:runtime.Stack(start[:], false)])
	id, _ := strconv.ParseUint(string(words[1]), 10, 64)
	return id
}

// NoteBackward remembers the outcome of this goroutine's latest backward, and returns it.
func NoteBackward(err error) error {
	failed := &failedBackwards
	if err == nil && failed.count.Load() == 0 {
		return nil
	}
	id := goroutineID()
	failed.mutex.Lock()
	defer failed.mutex.Unlock()
	delete(failed.byGoroutine, id)
	if err != nil {
		if len(failed.byGoroutine) == mostFailedBackwards {
			delete(failed.byGoroutine, slices.Min(slices.Collect(maps.Keys(failed.byGoroutine))))
		}
		failed.byGoroutine[id] = err
	}
	failed.count.Store(int64(len(failed.byGoroutine)))
	return err
}

// forgetBackward is for a call after which the gradients start afresh.
func forgetBackward() { _ = NoteBackward(nil) }

// checkBackward is for a call that moves weights by their gradients.
func checkBackward() error {
	failed := &failedBackwards
	if failed.count.Load() == 0 {
		return nil
	}
	id := goroutineID()
	failed.mutex.Lock()
	cause := failed.byGoroutine[id]
	failed.mutex.Unlock()
	if cause == nil {
		return nil
	}
	return Fail(ErrAutograd, "step: the gradients are incomplete, because Backward has failed "+
		"(%v): call ZeroGrad, and run the forward and the backward again", cause)
}
