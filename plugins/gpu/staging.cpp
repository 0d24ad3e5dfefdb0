// Reshaped views and scratch copies of a GPU kernel's operands.
#include "gpu/staging.hpp"

#include <cstring>

#include "base/dtypes.hpp"
#include "base/visit_dtype.hpp"

namespace wick::gpu {

Scalar number_in(const View& x) {
  return visit_dtype(x.dtype, [&]<class T>(T value) {
    std::memcpy(&value, x.data, sizeof value);
    return Scalar(value);
  });
}

View reshaped(const View& x, Sizes sizes, Sizes strides) {
  View y = x;
  y.sizes = sizes;
  y.strides = strides;
  y.contiguous = false;
  y.count = 1;
  for (const int64_t size : sizes) y.count *= size;
  return y;
}

View scratch_like(Queue& queue, const View& x, Sizes strides) {
  View y = reshaped(x, x.sizes, strides);
  y.data = queue.scratch(checked_mul(x.count, element_size(x.dtype)));
  return y;
}

void copy(Queue& queue, const View& to, const View& from) {
  if (to.count > 0) run(queue, kernel::Copy{}, {{&to, 1}, {&from, 1}});
}

}  // namespace wick::gpu
