package abi

/*
#cgo noescape wick_scope_begin
#cgo nocallback wick_scope_begin
#include <wick/wick.h>
*/
import "C"

import (
	"slices"
	"unsafe"
)

// Scope is the settings of a native scope.
type Scope struct {
	KeepTensors bool
	Grad        GradMode
	SkipInit    bool
	Threads     int
	Cancel      Handle
	Tag         uintptr
	Stream      Handle
	Profile     Handle
	// Autocast is nil to inherit the enclosing scope's setting.
	Autocast *Autocast
}

// GradMode is whether a scope records gradients. Zero inherits the enclosing scope's setting.
type GradMode int

// The modes that a scope can set.
const (
	GradOff GradMode = C.WICK_GRAD_OFF
	GradOn  GradMode = C.WICK_GRAD_ON
)

// Autocast is a scope's setting for one type of device.
type Autocast struct {
	Device, DType int
	Enabled       bool
}

// Begin opens the scope on this thread, to which the goroutine must be locked.
func (s Scope) Begin() error {
	options := C.wick_scope_options{
		size:         C.sizeof_wick_scope_options,
		keep_tensors: flag(s.KeepTensors),
		grad_mode:    C.int64_t(s.Grad),
		skip_init:    flag(s.SkipInit),
		threads:      C.int64_t(s.Threads),
		cancel:       C.wick_flag(s.Cancel),
		tag:          C.uint64_t(s.Tag),
		stream:       C.wick_stream(s.Stream),
		profile:      C.wick_profile(s.Profile),
	}
	if a := s.Autocast; a != nil {
		options.autocast = C.WICK_AUTOCAST_OFF + flag(a.Enabled)
		options.autocast_device = C.wick_device(a.Device)
		options.autocast_dtype = C.wick_dtype(a.DType)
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

// Free releases a handle. A second call is harmless, because the handle's generation is then stale.
func Free(h Handle) {
	C.wick_error_free(C.wick_free(C.wick_handle(h)))
	drainReleases()
}

// MemoryStats tells how native memory is used.
type MemoryStats struct {
	AllocatedBytes, PeakAllocatedBytes, CachedBytes, PackedBytes, LiveHandles int
}

// ReadMemoryStats returns the statistics of a device.
func ReadMemoryStats(device int) (MemoryStats, error) {
	s := C.wick_memory_stats{size: C.sizeof_wick_memory_stats}
	err := check(C.wick_get_memory_stats(C.wick_device(device), &s))
	return MemoryStats{
		AllocatedBytes:     int(s.allocated_bytes),
		PeakAllocatedBytes: int(s.peak_allocated_bytes),
		CachedBytes:        int(s.cached_bytes),
		PackedBytes:        int(s.packed_bytes),
		LiveHandles:        int(s.live_handles),
	}, err
}

// ResetPeakMemoryStats resets a device's peak to its current allocated bytes.
func ResetPeakMemoryStats(device int) error {
	return check(C.wick_reset_peak_memory_stats(C.wick_device(device)))
}

// EmptyCache gives a device's cached memory back.
func EmptyCache(device int) error { return check(C.wick_empty_cache(C.wick_device(device))) }

// SetCacheLimit bounds a device's cached memory.
func SetCacheLimit(bytes, device int) error {
	return check(C.wick_set_cache_limit(C.int64_t(bytes), C.wick_device(device)))
}

// NumThreads returns the size of the thread pool.
func NumThreads() (int, error) {
	var count C.int64_t
	err := check(C.wick_get_num_threads(&count))
	return int(count), err
}

// SetNumThreads sets the size of the thread pool.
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

// CPUTarget returns the name of the vector instructions in use.
func CPUTarget() (string, error) {
	var name *C.char
	err := check(C.wick_cpu_target(&name))
	return C.GoString(name), err
}

// Devices returns the codes of the devices that can be used.
func Devices() ([]int, error) {
	var codes C.wick_ints
	err := check(C.wick_devices(&codes))
	defer C.wick_buffer_free(unsafe.Pointer(codes.items))
	return slices.Clone(unsafe.Slice((*int)(unsafe.Pointer(codes.items)), codes.count)), err
}

// PromoteTypes returns the result dtype of an op on a and b.
func PromoteTypes(a, b int) (int, error) {
	var result C.wick_dtype
	err := check(C.wick_promote_types(C.wick_dtype(a), C.wick_dtype(b), &result))
	return int(result), err
}

// AutocastDType returns this thread's autocast dtype for a device, or Default if autocast is off.
func AutocastDType(device int) (int, error) {
	var dtype C.wick_dtype
	err := check(C.wick_autocast_dtype(C.wick_device(device), &dtype))
	return int(dtype), err
}
