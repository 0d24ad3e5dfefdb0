// Macros for code that both nvcc and the host's compiler build.
#pragma once

#define WICK_PRAGMA(text) _Pragma(#text)

// WICK_HOST_DEVICE marks a function that runs on both the CPU and a GPU, and WICK_DEVICE one that
// only GPU kernels call.
#ifdef __CUDACC__
#define WICK_HOST_DEVICE __host__ __device__
#define WICK_DEVICE __device__
#else
#define WICK_HOST_DEVICE
#define WICK_DEVICE
#endif

#if defined(__CUDA_ARCH__)
#define WICK_UNROLL(count) WICK_PRAGMA(unroll count)
#elif defined(__CUDACC__)
#define WICK_UNROLL(count)
#else
#define WICK_UNROLL(count) WICK_PRAGMA(GCC unroll count)
#endif
