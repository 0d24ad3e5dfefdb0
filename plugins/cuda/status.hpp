// Error checking, device selection and kernel launches, for every file of the CUDA plug-in.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/driver.hpp"

namespace wick::gpu::cuda {

/// Throws unless `status` is a success. `what` names the call.
void check(cudaError_t status, const char* what);

/// Makes a device this thread's current one.
void use(int device);

/// Launches a kernel of launcher.hpp, with `kBlockThreads` threads in each thread block.
void launch_kernel(Stream stream, const void* kernel, unsigned blocks, void** arguments);

/// Initialising a library may synchronise the device, so these are called before a capture begins.
void start_cublas(int device);
void start_cudnn_for_captures(int device);

inline cudaStream_t handle_of(Stream stream) { return static_cast<cudaStream_t>(stream.handle); }

}  // namespace wick::gpu::cuda
