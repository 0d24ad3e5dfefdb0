package wick

import "example.com/wick/internal/abi"

// Version returns the version of the native library, such as "0.1.0".
func Version() string { return abi.Version() }

// CPUTarget returns the vector instructions in use: "avx512", "avx2", "neon" or "portable". It
// fails if WICK_CPU names none of them.
func CPUTarget() (string, error) { return abi.CPUTarget() }

// NumThreads returns the size of the process's pool. It fails if WICK_NUM_THREADS is not a count.
func NumThreads() (int, error) { return abi.NumThreads() }

// SetNumThreads sets the size of the process's pool. No result depends on it.
func SetNumThreads(count int) error { return abi.SetNumThreads(count) }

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

// ReadMemoryStats returns the statistics of a device.
func ReadMemoryStats(device Device) (MemoryStats, error) {
	stats, err := abi.ReadMemoryStats(device.Code())
	return MemoryStats(stats), err
}

// ResetPeakMemoryStats starts the peak of a device again.
func ResetPeakMemoryStats(device Device) error { return abi.ResetPeakMemoryStats(device.Code()) }

// EmptyCache gives a device's cached memory and packed weights back to the system.
func EmptyCache(device Device) error { return abi.EmptyCache(device.Code()) }

// SetCacheLimit bounds a device's cached bytes, and its packed bytes too.
func SetCacheLimit(
	device Device,
	bytes int,
) error {
	return abi.SetCacheLimit(bytes, device.Code())
}
