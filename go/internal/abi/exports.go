package abi

import (
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"example.com/wick/internal/library"
)

// export is a callback that the library holds.
type export struct {
	id       uint64
	native   cCallback
	callback weak.Pointer[keptCallback]
	// The root keeps the callback alive, unless a keeper does.
	root      atomic.Pointer[keptCallback]
	isInGraph bool
}

var exports struct {
	byID   sync.Map
	lastID atomic.Uint64
	// How many there are, and how many of them the autograd graph holds.
	count, inGraph atomic.Int64
	draining       sync.Mutex

	once     sync.Once
	function unsafe.Pointer
}

func upcallFromC() unsafe.Pointer {
	exports.once.Do(func() { exports.function = library.NewCallback(upcall) })
	return exports.function
}

// kept converts a callback for a C function that takes ownership of it. If that fails, the native
// callback is 0, and the function fails too. The caller must add the second result to a keeper.
func (callback Callback) kept(isInGraph bool) (*export, *keptCallback) {
	kept := &keptCallback{}
	kept.Store(&callback)
	exported := &export{id: exports.lastID.Add(1), callback: weak.Make(kept), isInGraph: isInGraph}
	if callback == nil {
		return exported, kept
	}
	drainReleases()
	var err error
	if exported.native, err = goNewCallback(upcallFromC(), exported.id); err == nil {
		exports.byID.Store(exported.id, exported)
		exported.addToCounts(1)
	}
	return exported, kept
}

// withRoot is like kept, for a callback that lives until the library releases it.
func (callback Callback) withRoot(isInGraph bool) *export {
	exported, kept := callback.kept(isInGraph)
	exported.root.Store(kept)
	return exported
}

// rooted is for a callback that only one call holds.
func (callback Callback) rooted() cCallback { return callback.withRoot(false).native }

// inGraph is for a callback that the autograd graph will hold.
func (callback Callback) inGraph() *export {
	callbackGauge.check()
	heapGauge.check()
	return callback.withRoot(true)
}

func (e *export) addToCounts(change int64) {
	exports.count.Add(change)
	if e.isInGraph {
		exports.inGraph.Add(change)
	}
}

// drainReleases forgets the callbacks that the library has released.
func drainReleases() {
	if exports.count.Load() == 0 || !exports.draining.TryLock() {
		return
	}
	defer exports.draining.Unlock()
	for id := goNextReleased(); id != 0; id = goNextReleased() {
		exported := exportOf(id)
		exports.byID.Delete(id)
		exported.addToCounts(-1)
		if kept := exported.callback.Value(); kept != nil {
			kept.Store(nil)
		}
	}
}

func exportOf(id uint64) *export {
	found, _ := exports.byID.Load(id)
	exported, _ := found.(*export)
	return exported
}

func callbackOf(id uint64) Callback {
	if kept := exportOf(id).callback.Value(); kept != nil {
		return *kept.Load()
	}
	// A loader's workers may still run after their owner has become unreachable, until their epoch
	// is freed.
	return func(Frame) error { return Fail(ErrCancelled, "the callback's owner is garbage") }
}
