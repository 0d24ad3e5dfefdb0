// Dispatch by element size, so that kernels that only move data are compiled once for each size.
#pragma once

#include <wick/dtype.hpp>

#include <array>
#include <cstdint>

namespace wick::cpu {

/// Calls `body` with a value of a plain type that has the dtype's size.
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
