#include "ops/elementwise.hpp"

#include <algorithm>

#include "ops/unsigned.hpp"

namespace wick {

void check_destination(const Tensor& out, const Shape& shape, DType dtype) {
  if (!broadcasts_to(shape, out.shape())) {
    fail(ErrorKind::Shape, "cannot write a result of {} to a tensor of {}", shape, out.shape());
  }
  if (category(dtype) > category(out.dtype())) {
    fail(ErrorKind::DType, "cannot write a {} result to a tensor of {}", dtype, out.dtype());
  }
}

Tensor scaled_product(const Tensor& a, const Tensor& b, double scale) {
  Tensor y = map(kNoTensor, Formula::ScaledProduct, {a, b, setting_for(a, scale)});
  record(y, {a, b}, save(for_gradient_of(b, a), for_gradient_of(a, b)),
         [scale](const Tensor& grad, const Needs& needs, const Tensor& a, const Tensor& b) {
           return Gradients{needs[0] ? scaled_product(grad, conj(b), scale) : Tensor(),
                            needs[1] ? scaled_product(grad, conj(a), scale) : Tensor()};
         });
  return y;
}

Tensor overwrite(const Tensor& x, const Tensor& result) {
  check_destination(x, result.shape(), result.dtype());
  return copy_(x, result);
}

Tensor before_overwrite(const Tensor& x, Tensors others) {
  return is_recorded({x}) || is_recorded(others) ? clone(x) : x;
}

Tensor map(const Tensor& out, Formula formula, DType dtype, DType result, Tensors inputs) {
  if (dtype == DType::UInt64) [[unlikely]] {
    if (const Tensor y = composed_for_uint64(formula, inputs); y.defined())
      return out.defined() ? overwrite(out, y) : y;
  }
  const Tensor& first = *inputs.begin();
  const kernel::Map kernel{formula, dtype};
  // Usually the result is laid out like the first input, and needs no shape of its own worked out.
  const TensorImpl& model = impl(first);
  const auto fits_model = [&](const Tensor& input) {
    const TensorImpl& other = impl(input);
    return (other.layout.shape.empty() || other.layout.shape == model.layout.shape) &&
           (other.storage->device.is_cpu() || !model.storage->device.is_cpu());
  };
  if (!out.defined() && model.contiguous &&
      std::ranges::all_of(std::span(inputs).subspan(1), fits_model)) {
    Tensor y = allocate_like(first, result);
    launch(kernel, {y}, inputs);
    return y;
  }

  Shape shape = first.shape();
  Device device = first.device();
  for (const Tensor& input : std::span(inputs).subspan(1)) {
    if (input.shape() != shape) shape = broadcast_shapes(shape, input.shape());
    if (device.is_cpu()) device = input.device();
  }
  if (!out.defined()) {
    Tensor y = allocate(shape, result_strides(shape, inputs), result, device);
    launch(kernel, {y}, inputs);
    return y;
  }

  check_destination(out, shape, result);
  if (std::ranges::any_of(inputs, [&](const Tensor& input) { return may_interfere(out, input); })) {
    check_writable(out);
    launch(kernel::Copy{}, {out}, {map(kNoTensor, formula, dtype, result, inputs)});
  } else {
    launch(kernel, {out}, inputs);
  }
  return out;
}

}  // namespace wick
