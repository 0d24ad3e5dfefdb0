// Package cuda tells what GPUs there are. On a machine with none, it says so truthfully.
package cuda

import "example.com/wick/internal/abi"

// DeviceCount returns the number of GPUs that Wick can use.
func DeviceCount() int { return abi.CUDADeviceCount() }

// IsAvailable reports whether there is a GPU that Wick can use.
func IsAvailable() bool { return DeviceCount() > 0 }

// CuDNNIsAvailable reports whether convolutions can run through cuDNN.
func CuDNNIsAvailable() bool { return abi.CuDNNIsAvailable() }

// CuDNNBenchmark reports whether cuDNN times its algorithms to choose one. By default it does not.
func CuDNNBenchmark() bool { return abi.CuDNNBenchmark() }

// SetCuDNNBenchmark sets whether cuDNN times its algorithms to choose one.
func SetCuDNNBenchmark(enabled bool) { abi.SetCuDNNBenchmark(enabled) }
