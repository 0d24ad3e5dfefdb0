#pragma once

#include <wick/dtype.hpp>

#include <array>
#include <cstdint>

namespace wick::cpu {

/// Calls `body` with a plain type of the dtype's size, for kernels that only move elements.
template <class Body>
void visit_raw_element(DType dtype, const Body& body) {
  switch (element_size(dtype)) {
    case 1: body(std::array<std::byte, 1>{}); break;
    case 2: body(std::array<std::byte, 2>{}); break;
    case 4: body(std::array<std::byte, 4>{}); break;
    case 8: body(std::array<std::byte, 8>{}); break;
    default: body(std::array<std::byte, 16>{});
  }
}

}  // namespace wick::cpu
