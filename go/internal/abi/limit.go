package abi

import (
	"context"
	"sync"
	"sync/atomic"
)

// limit is a block's deadline and thread cap. The goroutines that it has started may still point to
// it when it ends, so it is lifted then.
type limit struct {
	native    CLimit
	enclosing *limit
	// stopped is closed if the context is done before the limit is lifted.
	stopped chan struct{}
	unwatch func() bool

	mutex  sync.Mutex
	lifted atomic.Bool
}

// newLimit takes a context that may be nil.
func newLimit(ctx context.Context, threads int, enclosing *limit) *limit {
	// Without this, goroutines that each start the next one inside a block would build a long
	// chain.
	for enclosing != nil && enclosing.lifted.Load() {
		enclosing = enclosing.enclosing
	}
	l := &limit{native: CLimit{Threads: uint64(threads)}, enclosing: enclosing}
	if enclosing != nil {
		l.native.Enclosing = &enclosing.native
	}
	if ctx != nil && ctx.Done() != nil {
		l.stopped = make(chan struct{})
		l.unwatch = context.AfterFunc(ctx, l.stop)
	}
	return l
}

func (l *limit) stop() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if !l.lifted.Load() {
		atomic.StoreUint64(&l.native.Cancelled, 1)
		close(l.stopped)
	}
}

func (l *limit) lift() {
	if l.unwatch != nil {
		l.unwatch()
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lifted.Store(true)
	atomic.StoreUint64(&l.native.Cancelled, 0)
	atomic.StoreUint64(&l.native.Threads, 0)
}
