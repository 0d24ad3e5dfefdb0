#pragma once

// Marks a function that a GPU's kernels share with the CPU's.
#ifdef __CUDACC__
#define WICK_HOST_DEVICE __host__ __device__
#else
#define WICK_HOST_DEVICE
#endif
