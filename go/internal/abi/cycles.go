package abi

/*
#include <wick/wick.h>
*/
import "C"

import (
	"runtime"
	"runtime/cgo"
	"slices"
	"sync"
	"weak"
)

// The autograd graph may call a hook after its Go tensor has become unreachable, so the callback is
// a root for the garbage collector. If it refers to its own tensor, that reference cycle would
// never be collected. So the root is dropped for one collection, if only the tensor's handle keeps
// the graph node alive. The Go tensor also holds the callback, which then survives exactly if that
// tensor is reachable.
type attachment struct {
	root   *keptCallback
	owners []nodeOwner
}

// nodeOwner is a tensor, and the autograd node that it had when a callback was attached. An
// in-place op gives the tensor a new node.
type nodeOwner struct {
	tensor Handle
	node   C.uint64_t
}

var attachments = struct {
	sync.Mutex
	byFunction map[cgo.Handle]*attachment
}{byFunction: map[cgo.Handle]*attachment{}}

// Attached holds the callbacks of a tensor's autograd node. The Go tensor must keep it alive.
type Attached struct{ keeper }

// Attach records that a tensor's autograd node holds a callback.
type Attach func(Handle, *Attached)

// rooted is like c, for a callback that the autograd graph will hold.
func (callback Callback) rooted() (*C.wick_callback, Attach) {
	if callback == nil {
		return nil, func(Handle, *Attached) {}
	}
	native, kept := callback.kept()
	entry := &attachment{root: kept}
	attachments.Lock()
	defer attachments.Unlock()
	attachments.byFunction[functionOf(native)] = entry
	return native, func(tensor Handle, holder *Attached) {
		var node C.uint64_t
		if check(C.wick_tensor_node(C.wick_tensor(tensor), &node)) != nil {
			return
		}
		holder.keep(kept)
		attachments.Lock()
		defer attachments.Unlock()
		entry.owners = append(entry.owners, nodeOwner{tensor, node})
	}
}

func forgetAttachment(function cgo.Handle) {
	attachments.Lock()
	defer attachments.Unlock()
	delete(attachments.byFunction, function)
}

// collectWithCycles is like runtime.GC, but also collects tensors that are reachable only from
// their own callbacks.
func collectWithCycles() {
	drainReleases()
	// While a tensor is locked, no op can give its node another owner.
	locks := map[nodeOwner]C.wick_handle{}
	isLocked := func(owner nodeOwner) bool {
		lock, tried := locks[owner]
		if !tried {
			// A tensor that has been freed gives an error, and stays unlocked.
			C.wick_error_free(
				C.wick_tensor_lock_node(C.wick_tensor(owner.tensor), owner.node, &lock),
			)
			locks[owner] = lock
		}
		return lock != 0
	}
	unrooted := map[*attachment]weak.Pointer[keptCallback]{}
	attachments.Lock()
	for _, entry := range attachments.byFunction {
		if slices.ContainsFunc(entry.owners, isLocked) {
			unrooted[entry] = weak.Make(entry.root)
			entry.root = nil
		}
	}
	attachments.Unlock()

	runtime.GC()

	attachments.Lock()
	for entry, callback := range unrooted {
		entry.root = callback.Value()
	}
	attachments.Unlock()
	for _, lock := range locks {
		Free(Handle(lock))
	}
}
