// Package cuda reports which GPUs are available, and controls the cuBLAS and cuDNN settings.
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

// CuDNNDeterministic reports whether cuDNN uses only deterministic algorithms. By default it does
// not.
func CuDNNDeterministic() bool { return abi.CuDNNDeterministic() }

// SetCuDNNDeterministic sets whether cuDNN uses only deterministic algorithms.
func SetCuDNNDeterministic(enabled bool) { abi.SetCuDNNDeterministic(enabled) }

// CuDNNAllowTF32 reports whether float32 convolutions may round their inputs to TF32's 11 bits. By
// default they may.
func CuDNNAllowTF32() bool { return abi.CuDNNAllowTF32() }

// SetCuDNNAllowTF32 sets whether float32 convolutions may use TF32.
func SetCuDNNAllowTF32(enabled bool) { abi.SetCuDNNAllowTF32(enabled) }

// MatmulAllowTF32 reports whether float32 matrix products may use TF32. By default they may not.
func MatmulAllowTF32() bool { return abi.MatMulAllowTF32() }

// SetMatmulAllowTF32 sets whether float32 matrix products may use TF32.
func SetMatmulAllowTF32(enabled bool) { abi.SetMatMulAllowTF32(enabled) }
