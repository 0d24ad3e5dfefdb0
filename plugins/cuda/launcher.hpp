// The two CUDA kernels that run every body in gpu/kernels, and the intrinsics that bodies need.
// `run_threads` calls a body once in each thread. `run_teams` adds a warp or thread-block
// reduction, by CUB, between a body's two phases. Neither uses a grid-stride loop: the grid covers
// all the work.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/std/complex>

#include "cuda/status.hpp"
#include "gpu/queue.hpp"
#include "kernel/host_device.hpp"

namespace wick::gpu {

template <class T>
using Complex = ::cuda::std::complex<T>;

template <class To, class From>
__device__ To same_bits(From from) {
  To to;
  memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

// These conversions take one instruction each, where the portable ones take a dozen.
__device__ inline float to_float(Float16 x) { return __half2float(same_bits<__half>(x)); }
__device__ inline float to_float(BFloat16 x) {
  return __bfloat162float(same_bits<__nv_bfloat16>(x));
}

template <detail::HalfFloat Half>
__device__ Half from_float(float value) {
  if constexpr (std::same_as<Half, Float16>) {
    return same_bits<Half>(__float2half_rn(value));
  } else {
    return same_bits<Half>(__float2bfloat16_rn(value));
  }
}

/// An atomic compare-and-swap. Whoever sees the new value, the host included, also sees this
/// thread's earlier writes.
__device__ inline bool replace(unsigned* word, unsigned expected, unsigned value) {
  __threadfence_system();
  return atomicCAS(word, expected, value) == expected;
}

/// Programmatic dependent launch: from Hopper on, a kernel may start before the previous one ends,
/// which hides its launch latency. Every thread calls this before it touches memory or exits, so
/// that a kernel's end implies the end of all earlier ones.
__device__ inline void wait_for_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
}

template <class Body>
__global__ void __launch_bounds__(kBlockThreads)
    run_threads(const __grid_constant__ Body body, int64_t first, int64_t end) {
  wait_for_earlier_kernels();
  const int64_t thread = first + int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (thread < end) body(thread);
}

template <class Body>
__global__ void __launch_bounds__(kBlockThreads)
    run_teams(const __grid_constant__ Body body, int64_t first, int64_t end, int lanes) {
  using State = typename Body::State;
  using InWarp = cub::WarpReduce<State>;
  using InBlock = cub::BlockReduce<State, kBlockThreads>;
  __shared__ typename InWarp::TempStorage warp_room[kBlockThreads / kWarpThreads];
  __shared__ typename InBlock::TempStorage block_room;
  __shared__ cub::Uninitialized<State> block_total;

  wait_for_earlier_kernels();
  // A team is a thread, a warp or a block, so its threads leave here together or not at all.
  const int64_t thread = first + int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
  if (thread >= end) return;
  const int64_t team = thread >> (__ffs(lanes) - 1);
  const int lane = static_cast<int>(threadIdx.x) & (lanes - 1);
  const auto merge = [](const State& a, const State& b) { return Body::merge(a, b); };

  State state = body.gather(team, lane, lanes);
  if (lanes == kWarpThreads) {
    state = InWarp(warp_room[threadIdx.x / kWarpThreads]).Reduce(state, merge);
    state = cub::ShuffleIndex<kWarpThreads>(state, 0, ~0U);
  } else if (lanes == kBlockThreads) {
    state = InBlock(block_room).Reduce(state, merge);
    if (lane == 0) block_total.Alias() = state;
    __syncthreads();
    state = block_total.Alias();
  }
  body.finish(team, lane, lanes, state);
}

template <class Kernel, class Body, class... More>
void launch_grids(Queue& queue, Kernel* kernel, int64_t threads, const Body& body, More... more) {
  constexpr int64_t kGridThreads = int64_t{INT32_MAX} * kBlockThreads;
  for (int64_t first = 0; first < threads; first += kGridThreads) {
    const auto blocks =
        static_cast<unsigned>(ceil_div(std::min(threads - first, kGridThreads), kBlockThreads));
    void* arguments[] = {const_cast<Body*>(&body), &first, &threads, &more...};
    cuda::launch_kernel(queue.stream(), reinterpret_cast<const void*>(kernel), blocks, arguments);
  }
}

/// Calls `body(thread)` for each number below `threads`, in any order and at any time.
template <class Body>
void launch(Queue& queue, int64_t threads, const Body& body) {
  launch_grids(queue, run_threads<Body>, threads, body);
}

/// Runs `teams` teams of `lanes` threads, where a team is one thread, a warp or a thread block.
/// Each lane computes `body.gather(team, lane, lanes)`. `Body::merge` reduces those states, in an
/// order that a body may not rely on, and each lane then calls `body.finish(team, lane, lanes,
/// total)`.
template <class Body>
void launch_teams(Queue& queue, int64_t teams, int lanes, const Body& body) {
  launch_grids(queue, run_teams<Body>, teams * lanes, body, lanes);
}

}  // namespace wick::gpu
