// Host-side helpers that prepare operands for a kernel or a library: reshaped views, scratch copies
// and alignment.
#pragma once

#include "gpu/families.hpp"

namespace wick::gpu {

/// The value of a 0-d view of host memory.
Scalar number_in(const View& x);

/// A view of the same memory with other sizes and strides, which must outlive it.
View reshaped(const View& x, Sizes sizes, Sizes strides);

/// Scratch memory in the shape of `x`, with these dense strides, which must outlive it.
View scratch_like(Queue& queue, const View& x, Sizes strides);

void copy(Queue& queue, const View& to, const View& from);

/// The largest power of two, up to `most`, that divides an address.
inline int alignment_of(const void* address, int most) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(address) | most;
  return static_cast<int>(bits & -bits);
}

}  // namespace wick::gpu
