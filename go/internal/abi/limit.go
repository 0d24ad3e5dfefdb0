package abi

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"
)

// limit is a block's deadline and thread cap. The goroutines that it has started may still point to
// it when it ends, so it is lifted then.
type limit struct {
	// It comes first, because C takes a pointer to the limit for one to this.
	native CLimit
	// stopped is closed if the context is done before the limit is lifted.
	stopped chan struct{}
	unwatch func() bool

	mutex  sync.Mutex
	lifted atomic.Bool
}

// newLimit takes a context that may be nil.
func newLimit(ctx context.Context, threads int) *limit {
	l := &limit{native: CLimit{Threads: uint64(threads)}}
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

// addLimit also drops the limits that have been lifted. Otherwise goroutines that each start the
// next one inside a block would have ever more.
func (s *settings) addLimit(added *limit) {
	isLifted := func(l *limit) bool { return l.lifted.Load() }
	s.limits = append(slices.DeleteFunc(slices.Clone(s.limits), isLifted), added)
	s.applyLimits()
}

func (s *settings) applyLimits() {
	s.native.Limits = (**CLimit)(unsafe.Pointer(unsafe.SliceData(s.limits)))
	s.native.LimitCount = len(s.limits)
}
