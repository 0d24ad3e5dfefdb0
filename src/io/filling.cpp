#include "io/filling.hpp"

#include "base/for_models.hpp"
#include "io/bytes.hpp"
#include "tensor/make.hpp"

namespace wick::files {

WICK_FOR_MODELS Tensor filled_tensor(const Shape& shape, DType dtype,
                                     const std::function<void(std::span<std::byte>)>& fill) {
  Tensor values = allocate(shape, dtype, Device::cpu());
  fill(bytes_of(values));
  if (dtype == DType::Bool) {
    // Kernels count on a bool being 0 or 1.
    for (std::byte& flag : bytes_of(values)) flag = std::min(flag, std::byte{1});
  }
  return values;
}

}  // namespace wick::files
