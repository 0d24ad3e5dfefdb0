// Allocates a tensor whose bytes come from a file.
#pragma once

#include <wick/tensor.hpp>

#include <cstddef>
#include <functional>
#include <span>

namespace wick::files {

/// A new CPU tensor, whose bytes `fill` takes from a file.
Tensor filled_tensor(const Shape& shape, DType dtype,
                     const std::function<void(std::span<std::byte>)>& fill);

}  // namespace wick::files
