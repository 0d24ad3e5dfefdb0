package abi

import (
	"runtime"
	"slices"
	"sync"
	"weak"
)

// The autograd graph may call a hook after its Go tensor has become unreachable, so the callback is
// a root for the garbage collector. If it refers to its own tensor, that reference cycle would
// never be collected. So the root is dropped for one collection, if only the tensors' handles keep
// the graph node alive. The Go tensor also holds the callback, which then survives exactly if that
// tensor is reachable.
type attachment struct {
	root *keptCallback
	// The node that holds the callback, and the tensors whose Go values hold it too.
	node    uint64
	tensors []Handle
}

var attachments = struct {
	sync.Mutex
	byFunction map[uint64]*attachment
}{byFunction: map[uint64]*attachment{}}

// Attached holds the callbacks of a tensor's autograd node. The Go tensor must keep it alive.
type Attached struct{ keeper }

// Attach records that a tensor's autograd node holds a callback.
type Attach func(Handle, *Attached)

// rooted is like strong, for a callback that the autograd graph will hold.
func (callback Callback) rooted() (cCallback, Attach) {
	if callback == nil {
		return 0, func(Handle, *Attached) {}
	}
	native, id, kept := callback.kept()
	entry := &attachment{root: kept}
	attachments.Lock()
	defer attachments.Unlock()
	attachments.byFunction[id] = entry
	return native, func(tensor Handle, holder *Attached) {
		node, err := TensorNode(tensor)
		if err != nil {
			return
		}
		holder.keep(kept)
		defer callbackGauge.check()
		attachments.Lock()
		defer attachments.Unlock()
		entry.node, entry.tensors = node, append(entry.tensors, tensor)
	}
}

func forgetAttachment(function uint64) {
	attachments.Lock()
	defer attachments.Unlock()
	delete(attachments.byFunction, function)
}

// graphLocks has the lock of each tensor, which keeps ops from giving its nodes another owner.
type graphLocks map[Handle]graphLock

type graphLock struct {
	handle  Handle
	tensors int
}

// ownsNode reports whether only the entry's tensors keep its node alive. It tries to lock them.
func (locks graphLocks) ownsNode(entry *attachment) bool {
	if len(entry.tensors) == 0 {
		return false
	}
	lock, tried := locks[entry.tensors[0]]
	if !tried {
		lock.tensors = len(entry.tensors)
		// A function's outputs may have hooks of their own, and locking a tensor twice would wait.
		if !slices.ContainsFunc(
			entry.tensors,
			func(h Handle) bool { return locks[h].handle != 0 },
		) {
			lock.handle, _ = GraphLock(entry.tensors)
			for _, tensor := range entry.tensors {
				locks[tensor] = lock
			}
		}
	}
	var owns bool
	if lock.handle != 0 && lock.tensors == len(entry.tensors) {
		owns, _ = GraphLockOwns(lock.handle, entry.node)
	}
	return owns
}

func isFreed(tensor Handle) bool {
	_, err := TensorNode(tensor)
	return err != nil
}

// collectWithCycles is like runtime.GC, but also collects tensors that are reachable only from
// their own callbacks. A tensor keeps the nodes before it alive, so a chain of them takes a round
// for each link.
func collectWithCycles() {
	for collectOneLink() {
	}
}

// collectOneLink reports whether it has freed any tensor.
func collectOneLink() bool {
	drainReleases()
	locks := graphLocks{}
	unrooted := map[*attachment]weak.Pointer[keptCallback]{}
	attachments.Lock()
	for _, entry := range attachments.byFunction {
		entry.tensors = slices.DeleteFunc(entry.tensors, isFreed)
	}
	for _, entry := range attachments.byFunction {
		if locks.ownsNode(entry) {
			unrooted[entry] = weak.Make(entry.root)
			entry.root = nil
		}
	}
	attachments.Unlock()

	runtime.GC()

	var garbage []Handle
	attachments.Lock()
	for entry, callback := range unrooted {
		if entry.root = callback.Value(); entry.root == nil {
			garbage, entry.tensors = append(garbage, entry.tensors...), nil
		}
	}
	attachments.Unlock()
	for _, lock := range locks {
		Free(lock.handle)
	}
	for _, tensor := range garbage {
		Free(tensor)
	}
	return garbage != nil
}
