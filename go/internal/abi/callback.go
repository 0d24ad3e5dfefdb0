package abi

import (
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"example.com/wick/internal/library"
)

// Frame is one call of a callback. Its handles are freed when the call ends.
type Frame struct{ c *CFrame }

// Callback is a Go function that the library calls, in a block of its own that frees its tensors.
type Callback func(Frame) error

// Inputs returns a function's inputs or gradients, or a hook's gradient.
func (f Frame) Inputs() []Handle { return f.c.Inputs.view() }

// Saved returns what a function's forward saved.
func (f Frame) Saved() []Handle { return f.c.Saved.view() }

// Needs reports whether each of a function's inputs needs its gradient.
func (f Frame) Needs() []bool {
	needs := make([]bool, f.c.NeedsInputGrad.count)
	for i, need := range f.c.NeedsInputGrad.view() {
		needs[i] = need != 0
	}
	return needs
}

// Example returns the index that a data set is asked for, and the generator that goes with it.
func (f Frame) Example() (int, *Object) { return f.c.Index, Borrow(f.c.Generator) }

// Step returns the step or cycle count that a scheduler passes to its function.
func (f Frame) Step() int { return f.c.Index }

// Examples returns the number of examples in a collate function's inputs.
func (f Frame) Examples() int { return f.c.Examples }

// ReturnNumber adds a result that is a number.
func (f Frame) ReturnNumber(number float64) error { return frameReturnNumber(f.c, number) }

// Return adds a result.
func (f Frame) Return(h Handle) error { return frameReturn(f.c, h) }

// Save saves a tensor for the backward pass.
func (f Frame) Save(h Handle) error { return frameSave(f.c, h) }

// exports has the callbacks that the library holds: each a Callback, or a weak pointer to a
// keptCallback.
var exports struct {
	byID     sync.Map
	lastID   atomic.Uint64
	count    atomic.Int64
	draining sync.Mutex
	// The address through which C calls upcall.
	once     sync.Once
	function unsafe.Pointer
}

// export converts a callback for a C function that takes ownership of it. If that fails, it gives
// 0, and the function fails too.
func export(callback any) (cCallback, uint64) {
	drainReleases()
	exports.once.Do(func() { exports.function = library.NewCallback(upcall) })
	id := exports.lastID.Add(1)
	native, err := goNewCallback(exports.function, id)
	if err == nil {
		exports.byID.Store(id, callback)
		exports.count.Add(1)
	}
	return native, id
}

func (callback Callback) strong() cCallback {
	native, _ := export(callback)
	return native
}

// kept is like strong, but C holds the callback only weakly. The caller must add the last result to
// a keeper.
func (callback Callback) kept() (cCallback, uint64, *keptCallback) {
	kept := &keptCallback{}
	kept.Store(&callback)
	native, id := export(weak.Make(kept))
	return native, id, kept
}

// drainReleases forgets the callbacks that the library has released.
func drainReleases() {
	if exports.count.Load() == 0 || !exports.draining.TryLock() {
		return
	}
	defer exports.draining.Unlock()
	for id := goNextReleased(); id != 0; id = goNextReleased() {
		exported, _ := exports.byID.LoadAndDelete(id)
		if kept := keptBy(exported); kept != nil {
			kept.Store(nil)
		}
		forgetAttachment(id)
		exports.count.Add(-1)
	}
}

func keptBy(exported any) *keptCallback {
	reference, _ := exported.(weak.Pointer[keptCallback])
	return reference.Value()
}

func callbackOf(id uint64) Callback {
	exported, _ := exports.byID.Load(id)
	if callback, isStrong := exported.(Callback); isStrong {
		return callback
	}
	if kept := keptBy(exported); kept != nil {
		return *kept.Load()
	}
	// A loader's workers may still run after their owner has become unreachable, until their epoch
	// is freed.
	return func(Frame) error { return Fail(ErrCancelled, "the callback's owner is garbage") }
}
