package abi

import "sync/atomic"

// Object is a native object other than a tensor. It belongs to no scope, and is released by Free or
// by the garbage collector. A nil *Object is the handle 0, which C rejects where an object is
// required.
type Object struct {
	owner  *Owner
	handle Handle
	// The keeper is nil in a borrowed object.
	keeper *keeper
	// In an epoch, it is set once the epoch has stopped counting as open.
	ended *atomic.Bool
}

var openEpochs atomic.Int64

// adopt returns an object that owns the handle until Free is called or it is garbage collected.
func adopt(handle Handle) *Object { return newObject(handle, nil) }

func newObject(handle Handle, free func()) *Object {
	object := &Object{owner: register(handle, free), handle: handle, keeper: &keeper{}}
	tensorGauge.check()
	residentGauge.check()
	return object
}

func adoptEpoch(handle Handle) *Object {
	ended := new(atomic.Bool)
	openEpochs.Add(1)
	object := newObject(handle, func() {
		// Freeing an epoch waits for its workers. They may be running user code, or this very
		// collection, so it must not block here.
		if endEpoch(ended) {
			go Free(handle)
		}
	})
	object.ended = ended
	epochGauge.check()
	return object
}

func endEpoch(ended *atomic.Bool) (wasOpen bool) {
	if wasOpen = !ended.Swap(true); wasOpen {
		openEpochs.Add(-1)
	}
	return wasOpen
}

// Borrow returns an object that does not own its handle.
func Borrow(handle Handle) *Object { return &Object{handle: handle} }

// Handle returns the handle, which is valid only while the object is kept alive.
func (o *Object) Handle() Handle {
	if o == nil {
		return 0
	}
	return o.handle
}

// Free releases the object.
func (o *Object) Free() {
	if o == nil {
		return
	}
	if o.ended != nil {
		endEpoch(o.ended)
	}
	Free(o.handle)
}

// Free releases a handle. A second call is harmless, because the handle's generation is then stale.
func Free(h Handle) {
	goFree(h)
	drainReleases()
}
