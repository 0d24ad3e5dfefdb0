// Raw access to a CPU tensor's bytes, for the file readers and writers.
#pragma once

#include <algorithm>
#include <bit>
#include <span>

#include "tensor/impl.hpp"

namespace wick {

static_assert(std::endian::native == std::endian::little, "the file readers assume it");

/// Returns the memory of a contiguous CPU tensor. Write to it only if the tensor is newly
/// allocated, because the write does not bump its version counter.
inline std::span<std::byte> bytes_of(const Tensor& x) {
  return {impl(x).storage->data + x.storage_offset() * element_size(x.dtype()),
          static_cast<std::size_t>(x.nbytes())};
}

/// Turns numbers of `width` bytes from one byte order to the other.
inline void swap_bytes(std::span<std::byte> numbers, std::size_t width) {
  for (std::size_t at = 0; width > 1 && at + width <= numbers.size(); at += width)
    std::ranges::reverse(numbers.subspan(at, width));
}

}  // namespace wick
