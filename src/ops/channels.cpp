#include "ops/channels.hpp"

namespace wick {

Tensor scale_and_shift(const Tensor& x, const OptionalTensor& weight, const OptionalTensor& bias) {
  const Tensor scaled = weight.defined() ? x * by_channel(weight, x) : x;
  return bias.defined() ? scaled + by_channel(bias, x) : scaled;
}

Tensor channel_values(const OptionalTensor& values, const Tensor& x, const char* name) {
  if (!values.defined()) return {};
  if (values.shape() != Shape{x.size(1)}) {
    fail(ErrorKind::Shape, "the input {} has {} channels, but {} is {}", x.shape(), x.size(1), name,
         values.shape());
  }
  check_parameter_dtype(values, x, name);
  return contiguous(values);
}

void check_parameter_dtype(const Tensor& values, const Tensor& x, const char* name) {
  if (values.dtype() != x.dtype() && values.dtype() != accumulator_dtype(x.dtype())) {
    fail(ErrorKind::DType, "the input is {}, but {} is {}", x.dtype(), name, values.dtype());
  }
}

}  // namespace wick
