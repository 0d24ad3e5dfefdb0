package abi

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/wick/internal/goroutine"
)

// The engine refuses an optimizer step after a backward pass that it has seen fail. But a failed
// forward pass gives a failed loss that never reaches the engine, and errors.Join(loss.Backward(),
// optimizer.Step()) still calls Step. Such a loss has no link to any parameter, so the failure is
// recorded for its goroutine instead.
var failedBackwards = struct {
	mutex       sync.Mutex
	byGoroutine map[uint64]error
	// The size of the map. While it is 0, a step avoids the lock and the stack trace.
	count atomic.Int64
}{byGoroutine: map[uint64]error{}}

// mostFailedBackwards limits the entries left behind by goroutines that exited after a failure.
const mostFailedBackwards = 4096

// NoteBackward remembers the outcome of this goroutine's latest backward, and returns it.
func NoteBackward(err error) error {
	failed := &failedBackwards
	if err == nil && failed.count.Load() == 0 {
		return nil
	}
	id := goroutine.Number()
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

// ForgetBackward clears this goroutine's recorded failure, for calls that reset the gradients.
func ForgetBackward() { _ = NoteBackward(nil) }

// CheckBackward returns an error if this goroutine's latest backward pass failed. Calls that update
// weights from their gradients check it first.
func CheckBackward() error {
	failed := &failedBackwards
	if failed.count.Load() == 0 {
		return nil
	}
	id := goroutine.Number()
	failed.mutex.Lock()
	cause := failed.byGoroutine[id]
	failed.mutex.Unlock()
	if cause == nil {
		return nil
	}
	return Fail(ErrAutograd, "step: the gradients are incomplete, because Backward has failed "+
		"(%v): call ZeroGrad, and run the forward and the backward again", cause)
}
