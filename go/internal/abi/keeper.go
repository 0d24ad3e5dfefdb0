package abi

import (
	"slices"
	"sync"
	"sync/atomic"
)

// keptCallback holds a callback until the library releases it.
type keptCallback = atomic.Pointer[Callback]

// keeper holds the callbacks that a native object may call. C refers to them weakly, because what C
// holds is a root for the collector: a data set that points to its own loader, or a hook to its own
// model, would never be garbage.
type keeper struct {
	mutex     sync.Mutex
	callbacks []*keptCallback
	// Those of the objects that this one was made from.
	sources []*keeper
}

func (k *keeper) keep(callback *keptCallback) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	// Those that have been released make room, so that hooks that come and go stay few.
	if len(k.callbacks) == cap(k.callbacks) {
		isReleased := func(kept *keptCallback) bool { return kept.Load() == nil }
		k.callbacks = slices.DeleteFunc(k.callbacks, isReleased)
	}
	k.callbacks = append(k.callbacks, callback)
}

// KeepCallbacksOf makes a new object keep the callbacks of those that it was made from, and any
// that they get later. It does not keep the objects themselves.
func (o *Object) KeepCallbacksOf(sources ...*Object) {
	for _, source := range sources {
		if source != nil && source.keeper != nil {
			o.keeper.sources = append(o.keeper.sources, source.keeper)
		}
	}
}
