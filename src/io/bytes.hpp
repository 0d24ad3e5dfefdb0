#pragma once

#include <bit>
#include <span>

#include "tensor/impl.hpp"

namespace wick {

static_assert(std::endian::native == std::endian::little, "the file readers assume it");

/// The memory of a contiguous CPU tensor. Write only to one that was just allocated.
inline std::span<std::byte> bytes_of(const Tensor& x) {
  return {impl(x).storage->data + x.storage_offset() * element_size(x.dtype()),
          static_cast<std::size_t>(x.nbytes())};
}

}  // namespace wick
