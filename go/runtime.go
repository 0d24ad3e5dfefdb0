package wick

import "example.com/wick/internal/abi"

// Version returns the version of the package and its native library, such as "0.1.0".
func Version() string { return abi.Version }

// LoadLibrary loads the native library, which otherwise happens at the first call that needs it. If
// that fails, the error matches [ErrLibrary] and says why, and so does that of every other call.
func LoadLibrary() error { return abi.LoadLibrary() }

// CPUTarget returns the vector instructions in use: "avx512", "avx2", "neon" or "portable". It
// fails if WICK_CPU names none of them.
func CPUTarget() (string, error) { return abi.CPUTarget() }

// NumThreads returns the size of the process's thread pool. It fails if WICK_NUM_THREADS is
// invalid.
func NumThreads() (int, error) { return abi.GetNumThreads() }

// SetNumThreads sets the size of the process's thread pool. No result depends on it.
func SetNumThreads(count int) error { return abi.SetNumThreads(count) }

// MemoryStats tells how native memory is used.
type MemoryStats struct {
	// AllocatedBytes is what tensors, packed weights and running kernels hold.
	AllocatedBytes, PeakAllocatedBytes int
	// CachedBytes is memory that has been freed but stays in the allocator's cache for reuse.
	CachedBytes int
	// PackedBytes is the part of AllocatedBytes that holds weights prepacked for matrix products.
	PackedBytes int
	// LiveHandles counts the tensors, layers and other objects of the process that are not freed.
	LiveHandles int
}

// ReadMemoryStats returns the statistics of a device.
func ReadMemoryStats(device Device) (MemoryStats, error) {
	var s abi.CMemoryStats
	err := abi.GetMemoryStats(device.Code(), &s)
	return MemoryStats{
		s.AllocatedBytes, s.PeakAllocatedBytes, s.CachedBytes, s.PackedBytes, s.LiveHandles,
	}, err
}

// ResetPeakMemoryStats resets a device's peak to its current allocated bytes.
func ResetPeakMemoryStats(device Device) error { return abi.ResetPeakMemoryStats(device.Code()) }

// EmptyCache gives a device's cached memory and packed weights back to the system.
func EmptyCache(device Device) error { return abi.EmptyCache(device.Code()) }

// SetCacheLimit limits a device's cached blocks, and its packed weights, to that many bytes each.
func SetCacheLimit(
	device Device,
	bytes int,
) error {
	return abi.SetCacheLimit(bytes, device.Code())
}
