package abi

/*
#cgo noescape wick_scope_begin
#cgo nocallback wick_scope_begin
#cgo noescape wick_get_memory_stats
#cgo nocallback wick_get_memory_stats
#include <wick/wick.h>
*/
import "C"

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// Scope is the settings of a native scope.
type Scope struct {
	KeepTensors bool
	NoGrad      bool
	Threads     int
	Cancel      Handle
	Tag         uintptr
}

// Begin opens the scope on this thread, to which the goroutine must be locked.
func (s Scope) Begin() error {
	options := C.wick_scope_options{
		size:         C.sizeof_wick_scope_options,
		keep_tensors: flag(s.KeepTensors),
		grad_mode:    flag(s.NoGrad) * C.WICK_GRAD_OFF,
		threads:      C.int64_t(s.Threads),
		cancel:       C.wick_flag(s.Cancel),
		tag:          C.uint64_t(s.Tag),
	}
	return check(C.wick_scope_begin(&options))
}

// EndScope closes what Begin opened.
func EndScope() {
	C.wick_error_free(C.wick_scope_end())
	drainReleases()
}

// ScopeTag returns the tag of this thread's innermost scope, or 0.
func ScopeTag() uintptr { return uintptr(C.wick_scope_tag()) }

// IsGradEnabled reports whether this thread records ops.
func IsGradEnabled() bool { return C.wick_is_grad_enabled() != 0 }

// NewFlag makes a flag for cancellation.
func NewFlag() (Handle, error) {
	var made C.wick_flag
	err := check(C.wick_flag_new(&made))
	return Handle(made), err
}

// SetFlag sets a flag, unless it has been freed.
func SetFlag(h Handle) { C.wick_error_free(C.wick_flag_set(C.wick_flag(h))) }

// Free ends a handle. Its generation makes a second call harmless.
func Free(h Handle) {
	C.wick_error_free(C.wick_free(C.wick_handle(h)))
	drainReleases()
}

// MemoryStats tells how native memory is used.
type MemoryStats struct {
	// AllocatedBytes is what tensors, packed weights and running kernels hold.
	AllocatedBytes, PeakAllocatedBytes int
	// CachedBytes has been freed, and is kept for reuse.
	CachedBytes int
	// PackedBytes is the part of AllocatedBytes that holds weights packed for products.
	PackedBytes int
	// LiveHandles counts the tensors, layers and other objects of the process that are not freed.
	LiveHandles int
}

func readStats(device int, size C.size_t) (MemoryStats, error) {
	s := C.wick_memory_stats{size: size}
	err := check(C.wick_get_memory_stats(C.wick_device(device), &s))
	return MemoryStats{
		int(
			s.allocated_bytes,
		),
		int(s.peak_allocated_bytes),
		int(s.cached_bytes),
		int(s.packed_bytes),
		int(s.live_handles),
	}, err
}

// ReadMemoryStats returns the statistics of a device.
func ReadMemoryStats(device int) (MemoryStats, error) {
	return readStats(device, C.sizeof_wick_memory_stats)
}

// Go's collector sees a few words where there may be megabytes. So native memory is watched here,
// from the least that it has been since the last collection.
var pacer struct {
	least      atomic.Int64
	collecting sync.Mutex
}

const leastGrowth = 64 << 20

func allocatedBytes() int64 {
	stats, _ := readStats(
		C.WICK_CPU,
		C.size_t(unsafe.Offsetof(C.wick_memory_stats{}.peak_allocated_bytes)),
	)
	return int64(stats.AllocatedBytes)
}

func hasOutgrown() bool {
	now, least := allocatedBytes(), pacer.least.Load()
	if now < least {
		pacer.least.Store(now)
	}
	return now > least+max(leastGrowth, least/2)
}

// FreeWith frees the handle once its owner is garbage, and starts a collection if native memory has
// grown enough. It does not wait for the cleanups that follow.
func FreeWith[T any](owner *T, h Handle) {
	runtime.AddCleanup(owner, Free, h)
	if !hasOutgrown() {
		return
	}
	pacer.collecting.Lock()
	defer pacer.collecting.Unlock()
	if hasOutgrown() {
		runtime.GC()
		runtime.Gosched()
		pacer.least.Store(allocatedBytes())
	}
}

// ResetPeakMemoryStats starts the peak of a device again.
func ResetPeakMemoryStats(device int) error {
	return check(C.wick_reset_peak_memory_stats(C.wick_device(device)))
}

// EmptyCache gives a device's cached memory back.
func EmptyCache(device int) error { return check(C.wick_empty_cache(C.wick_device(device))) }

// SetCacheLimit bounds a device's cached memory.
func SetCacheLimit(bytes, device int) error {
	return check(C.wick_set_cache_limit(C.int64_t(bytes), C.wick_device(device)))
}

// NumThreads returns the size of the pool.
func NumThreads() (int, error) {
	var count C.int64_t
	err := check(C.wick_get_num_threads(&count))
	return int(count), err
}

// SetNumThreads sets the size of the pool.
func SetNumThreads(count int) error { return check(C.wick_set_num_threads(C.int64_t(count))) }

// CheckDevice says why a device cannot be used, if it cannot.
func CheckDevice(device int) error { return check(C.wick_check_device(C.wick_device(device))) }

// ParseDevice returns the code of a device's name.
func ParseDevice(name string) (int, error) {
	device := C.wick_device(C.WICK_CPU)
	err := withText(
		name,
		func(text *C.char) *C.wick_error { return C.wick_parse_device(text, &device) },
	)
	return int(device), err
}

// CUDADeviceCount returns the number of GPUs.
func CUDADeviceCount() int { return int(C.wick_cuda_device_count()) }

// CuDNNIsAvailable reports whether cuDNN can be used.
func CuDNNIsAvailable() bool { return C.wick_cudnn_is_available() != 0 }

// CuDNNBenchmark returns cuDNN's benchmark switch.
func CuDNNBenchmark() bool { return C.wick_cudnn_benchmark() != 0 }

// SetCuDNNBenchmark sets cuDNN's benchmark switch.
func SetCuDNNBenchmark(enabled bool) { C.wick_set_cudnn_benchmark(flag(enabled)) }
