package abi

import "runtime"

// Object is a native object other than a tensor. It belongs to no scope, and is released by Free or
// by the garbage collector. A nil *Object is the handle 0, which C rejects where an object is
// required.
type Object struct {
	handle Handle
	// The keeper is nil in a borrowed object. As a pointer, it also keeps Object out of Go's tiny
	// allocator, which batches small pointer-free values so that their cleanups may never run.
	keeper  *keeper
	cleanup runtime.Cleanup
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
	o.cleanup.Stop()
	live.remove(o.handle)
	Free(o.handle)
}

// Free releases a handle. A second call is harmless, because the handle's generation is then stale.
func Free(h Handle) {
	goFree(h)
	drainReleases()
}
