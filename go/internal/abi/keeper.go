package abi

import (
	"slices"
	"sync"
	"sync/atomic"
)

// keptCallback holds a callback until the library releases it.
type keptCallback = atomic.Pointer[Callback]

// keeper holds the callbacks that a native object may call. C refers to them weakly, because a
// strong reference from C is a root for the garbage collector. A reference cycle, such as a data
// set that points to its own loader or a hook that points to its own model, would then never be
// collected.
type keeper struct {
	mutex     sync.Mutex
	callbacks []*keptCallback
	// The keepers of the objects that this keeper's object was created from.
	sources []*keeper
}

func (k *keeper) keep(callback *keptCallback) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	// Released callbacks are dropped, so that repeatedly adding and removing hooks does not leak.
	if len(k.callbacks) == cap(k.callbacks) {
		isReleased := func(kept *keptCallback) bool { return kept.Load() == nil }
		k.callbacks = slices.DeleteFunc(k.callbacks, isReleased)
	}
	k.callbacks = append(k.callbacks, callback)
}

// keepCallbacksOf makes a new object keep alive the callbacks of the objects that it was created
// from, including any that they get later. It does not keep those objects themselves alive.
func (o *Object) keepCallbacksOf(sources ...*Object) {
	for _, source := range sources {
		if source != nil && source.keeper != nil {
			o.keeper.sources = append(o.keeper.sources, source.keeper)
		}
	}
}

// live returns the callbacks that have not been released, with those of the sources.
func (k *keeper) live() (found []*keptCallback) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	for _, kept := range k.callbacks {
		if kept.Load() != nil {
			found = append(found, kept)
		}
	}
	for _, source := range k.sources {
		found = append(found, source.live()...)
	}
	return found
}

// CopiedPart returns the layer of that name in a copied module. It has the present hooks of its
// original, so it keeps their callbacks alive. It does not link to the original's keeper, or a line
// of copies of copies would never be collected.
func CopiedPart(whole *Object, name string, original *Object) (*Object, error) {
	part, err := ModuleGetAdded(whole, name)
	if err == nil {
		part.keeper.callbacks = original.keeper.live()
	}
	return part, err
}

// PartOf returns the new object that get makes for a part of owner, such as one of its layers. The
// two share their callbacks, so that a hook on the part lasts for as long as either can run it.
func PartOf(owner *Object, get func(*Object) (*Object, error)) (*Object, error) {
	part, err := get(owner)
	if err == nil {
		part.keeper = owner.keeper
	}
	return part, err
}
