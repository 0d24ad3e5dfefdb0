#include "ops/op.hpp"

#include <algorithm>
#include <array>

#include "ops/positions.hpp"

namespace wick {

DType result_type(std::initializer_list<Operand> operands) {
  // The usual operands are tensors of one dtype.
  const Tensor* first = operands.size() > 0 ? operands.begin()->tensor() : nullptr;
  const auto is_like_first = [&](const Operand& operand) {
    return operand.tensor() != nullptr && impl(*operand.tensor()).dtype == impl(*first).dtype;
  };
  if (first != nullptr && std::ranges::all_of(operands, is_like_first)) return impl(*first).dtype;

  // Type promotion has three tiers, in falling priority: tensors with dimensions, 0-d tensors,
  // numbers.
  std::array<std::optional<DType>, 3> tiers;
  for (const Operand& operand : operands) {
    const Tensor* tensor = operand.tensor();
    const DType dtype = tensor != nullptr ? tensor->dtype() : default_dtype(operand.scalar());
    std::optional<DType>& tier = tensor == nullptr ? tiers[2] : tiers[tensor->dim() == 0 ? 1 : 0];
    tier = promote_types(tier.value_or(dtype), dtype);
  }
  std::optional<DType> result;
  for (const std::optional<DType>& tier : tiers) {
    if (!tier || (result && category(*tier) <= category(*result))) continue;
    result = result && is_floating_point(*result) ? complex_dtype(*result) : *tier;
  }
  return result.value_or(DType::Float32);
}

Tensor as_tensor(const Operand& operand, DType dtype) {
  if (operand.tensor() == nullptr) return scalar_tensor(operand.scalar(), dtype);
  return operand.tensor()->dtype() == dtype ? *operand.tensor() : to(*operand.tensor(), dtype);
}

bool is_private(const Tensor& x) {
  const TensorImpl& tensor = impl(x);
  const Storage& storage = *tensor.storage;
  if (tensor.use_count() > 1 || x.requires_grad() || storage.external || storage.shared)
    return false;
  const bool alone = tensor.base ? tensor.base->use_count() == 1 && storage.use_count() == 2
                                 : storage.use_count() == 1;
  return alone && x.nbytes() == storage.bytes && is_dense(x);
}

void record_constant(const Tensor& y, const Tensor& x) {
  record(y, {x}, [shape = x.shape()](const Tensor& grad) { return zeros_for(shape, grad); });
}

Tensor guarded_below(const Tensor& x, double least) {
  Tensor y = clamp_min(detach(x), least);
  record_identity(y, x);
  return y;
}

Tensor with_strides(const Tensor& x, const Shape& strides) {
  if (has_strides(x, strides)) return x;
  Tensor y = allocate(x.shape(), strides, x.dtype(), x.device());
  launch(kernel::Copy{}, {y}, {x});
  record_identity(y, x);
  return y;
}

Tensor channels_last(const Tensor& x) { return with_strides(x, channels_last_strides(x.shape())); }

Tensor ordered_like(const Tensor& y, const Tensor& x) {
  return with_strides(y, dense_strides_like(y.shape(), result_strides(x.shape(), {x})));
}

Shape distinct_dims(const Ints& dims, int64_t rank) {
  Shape wrapped;
  for (const int64_t dim : dims) {
    const int64_t number = wrap_dim(dim, rank);
    if (std::ranges::count(wrapped, number) > 0)
      fail(ErrorKind::Value, "dimension {} comes twice in {}", number, dims);
    wrapped.push_back(number);
  }
  return wrapped;
}

void refuse_bool(DType dtype, const char* advice) {
  if (dtype == DType::Bool) fail(ErrorKind::DType, "bool is not supported: {}", advice);
}

void check_floating(const Tensor& x, const char* name) {
  if (!is_floating_point(x.dtype()))
    fail(ErrorKind::DType, "{} must be floating, not {}", name, x.dtype());
}

void check_dtype(const Tensor& x, DType dtype, const char* name) {
  if (x.dtype() != dtype) fail(ErrorKind::DType, "{} must be {}, not {}", name, dtype, x.dtype());
}

void check_shape(const Tensor& x, const Shape& shape, const char* name) {
  if (x.shape() != shape) fail(ErrorKind::Shape, "{} must be {}, not {}", name, shape, x.shape());
}

}  // namespace wick
