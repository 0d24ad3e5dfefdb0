#pragma once

#include <span>

#include "io/bytes.hpp"
#include "tensor/make.hpp"

namespace wick::tables {

/// A tensor on the CPU, and its elements to fill in.
template <Element T>
struct NewTensor {
  explicit NewTensor(const Shape& shape)
      : tensor(allocate(shape, dtype_of<T>(), Device::cpu())),
        elements(reinterpret_cast<T*>(bytes_of(tensor).data()), tensor.numel()) {}

  Tensor tensor;
  std::span<T> elements;
};

}  // namespace wick::tables
