// The calls that all of the CUDA plug-in makes.
#pragma once

#include <cuda_runtime_api.h>

#include "gpu/driver.hpp"

namespace wick::gpu::cuda {

/// Throws unless `status` is a success. `what` names the call.
void check(cudaError_t status, const char* what);

/// Makes a device this thread's current one.
void use(int device);

/// For the kernels of launcher.hpp, in blocks of `kBlockThreads`.
void launch_kernel(Stream stream, const void* kernel, unsigned blocks, void** arguments);

/// Starting a library may wait for the device, so these come before a capture.
void start_cublas(int device);
void start_cudnn_for_captures(int device);

inline cudaStream_t handle_of(Stream stream) { return static_cast<cudaStream_t>(stream.handle); }

}  // namespace wick::gpu::cuda
