package abi

import (
	"runtime"
	"sync"
	"sync/atomic"
	"weak"
)

// Owner stands for a Go value that owns a handle. Only that value refers to it.
type Owner struct {
	// It is set only during collectWithCycles.
	mirror *vertex
	// Making a weak pointer walks those of its whole span, so fewer owners to a span are quicker.
	_ [120]byte
}

// owned is a handle that is freed once its owner has been garbage collected. Unlike a cleanup, a
// weak pointer also finds the owner, and lets a collection free the handle at once.
type owned struct {
	owner  weak.Pointer[Owner]
	handle Handle
	// free is nil for a handle that can simply be freed.
	free func()
}

type shard struct {
	mutex   sync.Mutex
	entries []owned
	// Each shard has a cache line of its own.
	_ [32]byte
}

var (
	shards [32]shard
	// Whether the next garbage collection will be followed by a sweep.
	sweepIsDue atomic.Bool
	sweeping   sync.Mutex
)

func register(handle Handle, free func()) *Owner {
	owner := &Owner{}
	entry := owned{weak.Make(owner), handle.Unscoped(), free}
	// These bits are the library's own shard, which depends on the thread.
	s := &shards[handle>>27%Handle(len(shards))]
	s.mutex.Lock()
	s.entries = append(s.entries, entry)
	s.mutex.Unlock()
	sweepAfterNextCollection()
	return owner
}

func sweepAfterNextCollection() {
	if !sweepIsDue.Load() && !sweepIsDue.Swap(true) {
		runtime.AddCleanup(&Owner{}, func(struct{}) {
			sweepIsDue.Store(false)
			sweep()
		}, struct{}{})
	}
}

// sweep frees the handles whose owners are gone.
func sweep() {
	sweeping.Lock()
	defer sweeping.Unlock()
	for i := range shards {
		for _, entry := range shards[i].takeGarbage() {
			if entry.free != nil {
				entry.free()
			} else {
				goFree(entry.handle)
			}
		}
	}
	drainReleases()
}

func (s *shard) takeGarbage() (garbage []owned) {
	// Reading a weak pointer may wait for the collector, so new entries go to a new list meanwhile.
	s.mutex.Lock()
	entries := s.entries
	s.entries = nil
	s.mutex.Unlock()
	var alive []owned
	garbage = entries[:0]
	for _, entry := range entries {
		if entry.owner.Value() == nil {
			garbage = append(garbage, entry)
		} else {
			alive = append(alive, entry)
		}
	}
	if alive != nil {
		s.mutex.Lock()
		s.entries = append(alive, s.entries...)
		s.mutex.Unlock()
		sweepAfterNextCollection()
	}
	return garbage
}

// eachOwned needs its caller to hold the mutex sweeping.
func eachOwned(visit func(owned)) {
	for i := range shards {
		shards[i].mutex.Lock()
		entries := shards[i].entries
		shards[i].mutex.Unlock()
		for _, entry := range entries {
			visit(entry)
		}
	}
}

// NewOwner returns an owner with which a tensor's handle is garbage collected.
func NewOwner(handle Handle) *Owner {
	defer tensorGauge.check()
	return register(handle, nil)
}
