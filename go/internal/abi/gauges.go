package abi

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
)

// Go's garbage collector sees only a few words for an object that may hold megabytes of native
// memory, or threads. So a gauge watches each native resource, and triggers a collection once the
// resource has grown by half.
type gauge struct {
	read func() int64
	// Growth below this is never worth a collection.
	leastGrowth int64
	// The lowest reading since the gauge's last collection.
	least atomic.Int64
	// The lowest reading since it last looked for cycles. The mutex collecting guards it.
	leastWithoutCycles int64
	// settle, if it is not nil, runs after a collection so that the reading reflects what was
	// freed.
	settle func()
}

var (
	// This gauge includes GPU memory, and is cheap enough to read for each new tensor.
	tensorGauge = gauge{
		read:        func() int64 { return int64(TotalAllocatedBytes()) },
		leastGrowth: 64 << 20,
	}
	// Tables, vocabularies and memory-mapped weights are not allocated as tensors, so only the
	// process's resident size shows them.
	residentGauge = gauge{
		read:        func() int64 { return int64(goResidentBytes()) },
		leastGrowth: 64 << 20,
		settle:      goTrimHeap,
	}
	// An abandoned epoch holds its workers' threads until it is freed.
	epochGauge = gauge{read: openEpochs.Load, leastGrowth: 8}
	// A callback that refers to its own tensor keeps a graph, which no other gauge may see.
	callbackGauge = gauge{read: exports.inGraph.Load, leastGrowth: 4000}
	// Such a callback also keeps all that it captures, and Go's own collections cannot free that.
	heapGauge = gauge{read: liveHeapBytes, leastGrowth: 64 << 20}

	collecting sync.Mutex
)

// liveHeapBytes returns what the latest garbage collection has found to be alive.
func liveHeapBytes() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func (g *gauge) hasOutgrown() bool {
	now, least := g.read(), g.least.Load()
	if now < least {
		g.least.Store(now)
	}
	return now > least+max(g.leastGrowth, least/2)
}

// check runs a garbage collection if the resource has grown enough.
func (g *gauge) check() {
	if !g.hasOutgrown() {
		return
	}
	collecting.Lock()
	defer collecting.Unlock()
	if !g.hasOutgrown() {
		return
	}
	now := g.readAfter(runtime.GC)
	// Looking for cycles holds up all calls, so it is left until they may be what has grown.
	least := min(g.leastWithoutCycles, now)
	if now > least+max(g.leastGrowth, least/2)/2 {
		now = g.readAfter(collectWithCycles)
		least = now
	}
	g.leastWithoutCycles = least
	g.least.Store(now)
}

func (g *gauge) readAfter(collect func()) int64 {
	collect()
	sweep()
	if g.settle != nil {
		g.settle()
	}
	return g.read()
}

// Collect frees all garbage now, as the gauges do between them.
func Collect() {
	collecting.Lock()
	defer collecting.Unlock()
	runtime.GC()
	collectWithCycles()
	sweep()
}
