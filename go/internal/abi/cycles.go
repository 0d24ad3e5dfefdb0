package abi

import (
	"runtime"
	"slices"
	"sync/atomic"
	"weak"

	"example.com/wick/internal/goroutine"
)

// The autograd graph may call a hook long after the Go tensor that it was registered on has become
// unreachable, so its callback is a root for the garbage collector. If it refers to that tensor, or
// to anything that leads to it natively, that reference cycle would never be collected. So for one
// collection the roots are dropped, and the native references are mirrored in Go instead.

// vertex mirrors something native, of which the library has found all references.
type vertex struct {
	next      []*vertex
	callbacks []*keptCallback
}

// trial is a collection during which the library has frozen handles. A call that needed one would
// hold a thread while it waits, so all new calls wait in Go instead.
type trial struct {
	collector uint64
	ended     chan struct{}
}

var runningTrial atomic.Pointer[trial]

func (t *trial) await() {
	if t.collector != goroutine.Number() {
		<-t.ended
	}
}

// collectWithCycles is like runtime.GC, but also collects what is reachable only from the callbacks
// that it holds itself. It does nothing if there can be no such cycle.
func collectWithCycles() {
	if exports.inGraph.Load() == 0 {
		return
	}
	// A sweep would take owners off the list before their handles are gone.
	sweeping.Lock()
	defer sweeping.Unlock()
	own := &trial{goroutine.Number(), make(chan struct{})}
	runningTrial.Store(own)
	defer close(own.ended)
	defer runningTrial.Store(nil)
	frozen, edges, handles, callbacks, err := goBeginTrial()
	if err != nil {
		return
	}
	defer goEndTrial(frozen.Pointer())
	if len(callbacks) == 0 {
		return
	}
	unrooted, owners, roots := mirror(edges, handles, callbacks)
	runtime.GC()
	for _, exported := range unrooted {
		exported.root.Store(exported.callback.Value())
	}
	for _, reference := range owners {
		if owner := reference.Value(); owner != nil {
			owner.mirror = nil
		}
	}
	runtime.KeepAlive(roots)
}

// mirror makes the handles' owners refer to the callbacks, in place of their roots. It is kept
// apart, so that no variable of its caller keeps a vertex alive.
//
//go:noinline
func mirror(
	edges, handles, callbacks []int64,
) (unrooted []*export, owners []weak.Pointer[Owner], roots []*vertex) {
	vertices := map[int64]*vertex{}
	at := func(number int64) *vertex {
		if vertices[number] == nil {
			vertices[number] = &vertex{}
		}
		return vertices[number]
	}
	for pair := range slices.Chunk(edges, 2) {
		from := at(pair[0])
		from.next = append(from.next, at(pair[1]))
	}
	for pair := range slices.Chunk(callbacks, 2) {
		if exported := exportOf(uint64(pair[1])); exported != nil {
			holder := at(pair[0])
			holder.callbacks = append(holder.callbacks, exported.root.Swap(nil))
			unrooted = append(unrooted, exported)
		}
	}
	unowned := map[Handle]*vertex{}
	for pair := range slices.Chunk(handles, 2) {
		unowned[Handle(pair[1])] = at(pair[0])
	}
	eachOwned(func(entry owned) {
		if target, found := unowned[entry.handle]; found {
			delete(unowned, entry.handle)
			owners = append(owners, entry.owner)
			if owner := entry.owner.Value(); owner != nil {
				owner.mirror = target
			}
		}
	})
	// A call has just made these handles, or Keep has just taken them out of their scopes.
	for _, target := range unowned {
		roots = append(roots, target)
	}
	return unrooted, owners, roots
}
