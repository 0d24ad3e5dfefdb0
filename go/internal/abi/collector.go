package abi

import (
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

// Go's garbage collector sees only a few words for an object that may hold megabytes of native
// memory, or threads. So a gauge watches each native resource, and triggers a collection once the
// resource has grown by half.
type gauge struct {
	read func() int64
	// Growth below this is never worth a collection.
	leastGrowth int64
	// The lowest reading since the gauge's last collection.
	least atomic.Int64
	// settle, if it is not nil, runs after a collection so that the reading reflects what was
	// freed.
	settle func()
}

var (
	// This gauge includes GPU memory, and is cheap enough to read for each new tensor.
	tensorGauge = gauge{
		read:        func() int64 { return int64(TotalAllocatedBytes()) },
		leastGrowth: 64 << 20,
	}
	// Tables, vocabularies and memory-mapped weights are not allocated as tensors, so only the
	// process's resident size shows them.
	residentGauge = gauge{
		read:        func() int64 { return int64(goResidentBytes()) },
		leastGrowth: 64 << 20,
		settle:      goTrimHeap,
	}
	// An abandoned epoch holds its workers' threads until it is freed.
	epochGauge = gauge{read: live.epochs.Load, leastGrowth: 8}
	// A callback that refers to its own tensor keeps a graph, which no other gauge may see.
	callbackGauge = gauge{read: exports.count.Load, leastGrowth: 20_000}

	collecting sync.Mutex
)

func (g *gauge) hasOutgrown() bool {
	now, least := g.read(), g.least.Load()
	if now < least {
		g.least.Store(now)
	}
	return now > least+max(g.leastGrowth, least/2)
}

// check runs a garbage collection if the resource has grown enough. It frees unreachable objects
// immediately, and leaves tensors to their cleanups.
func (g *gauge) check() {
	if !g.hasOutgrown() {
		return
	}
	collecting.Lock()
	defer collecting.Unlock()
	if !g.hasOutgrown() {
		return
	}
	collectWithCycles()
	for _, handle := range live.garbage() {
		endGarbage(handle)
	}
	runtime.Gosched()
	if g.settle != nil {
		g.settle()
	}
	g.least.Store(g.read())
}

// FreeWith frees a tensor's handle once its owner has been garbage collected.
func FreeWith[T any](owner *T, h Handle) {
	runtime.AddCleanup(owner, Free, h)
	tensorGauge.check()
}

// registry lists the objects that have not been freed. It lets a collection free the unreachable
// ones immediately, instead of whenever their cleanups run.
type registry struct {
	mutex    sync.Mutex
	byHandle map[Handle]registered
	epochs   atomic.Int64
}

type registered struct {
	object  weak.Pointer[Object]
	isEpoch bool
}

var live = registry{byHandle: map[Handle]registered{}}

func (r *registry) add(object *Object, isEpoch bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.byHandle[object.handle] = registered{weak.Make(object), isEpoch}
	if isEpoch {
		r.epochs.Add(1)
	}
}

func (r *registry) remove(handle Handle) (found, wasEpoch bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	entry, found := r.byHandle[handle]
	if entry.isEpoch {
		r.epochs.Add(-1)
	}
	delete(r.byHandle, handle)
	return found, entry.isEpoch
}

func (r *registry) garbage() (handles []Handle) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for handle, entry := range r.byHandle {
		if entry.object.Value() == nil {
			handles = append(handles, handle)
		}
	}
	return handles
}

// adopt returns an object that owns the handle until Free is called or it is garbage collected.
func adopt(handle Handle) *Object { return newOwner(handle, false) }

func adoptEpoch(handle Handle) *Object { return newOwner(handle, true) }

func newOwner(handle Handle, isEpoch bool) *Object {
	object := &Object{handle: handle, keeper: &keeper{}}
	live.add(object, isEpoch)
	object.cleanup = runtime.AddCleanup(object, endGarbage, handle)
	tensorGauge.check()
	residentGauge.check()
	if isEpoch {
		epochGauge.check()
	}
	return object
}

func endGarbage(handle Handle) {
	switch found, wasEpoch := live.remove(handle); {
	case wasEpoch:
		// Freeing an epoch waits for its workers. They may be running user code, or this very
		// collection, so it must not block here.
		go Free(handle)
	case found:
		Free(handle)
	}
}
