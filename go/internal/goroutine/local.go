package goroutine

import "sync/atomic"

// With this many buckets, a lookup stays short up to some 100,000 goroutines at once.
const bucketBits = 14

// Local has a T for each goroutine. A new goroutine may get the T of one that has ended, as that
// one left it. So there are never more of them than there have been goroutines at once.
type Local[T any] struct {
	buckets [1 << bucketBits]atomic.Pointer[cell[T]]
}

type cell[T any] struct {
	owner uintptr
	next  *cell[T]
	value T
}

// bucketOf does Fibonacci hashing.
func bucketOf(owner uintptr) uint64 {
	return uint64(owner) * 0x9e3779b97f4a7c15 >> (64 - bucketBits)
}

// Find returns this goroutine's value, or nil if it has none.
func (l *Local[T]) Find() *T {
	owner := uintptr(current())
	for c := l.buckets[bucketOf(owner)].Load(); c != nil; c = c.next {
		if c.owner == owner {
			return &c.value
		}
	}
	return nil
}

// Claim returns this goroutine's value, and makes one if it has none.
func (l *Local[T]) Claim() *T {
	if value := l.Find(); value != nil {
		return value
	}
	fresh := &cell[T]{owner: uintptr(current())}
	bucket := &l.buckets[bucketOf(fresh.owner)]
	for fresh.next = bucket.Load(); !bucket.CompareAndSwap(fresh.next, fresh); {
		fresh.next = bucket.Load()
	}
	return &fresh.value
}
