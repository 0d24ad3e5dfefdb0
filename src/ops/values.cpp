// Numbers into tensors from the caller's memory, and out again.
#include <wick/from_values.hpp>

#include "ops/op.hpp"

namespace wick {
namespace {

void collect(const NestedValues& values, const Shape& shape, std::size_t depth,
             std::vector<Scalar>& numbers) {
  const std::optional<Scalar>& number = values.number();
  if (number && depth == shape.size()) {
    numbers.push_back(*number);
    return;
  }
  if (number || depth == shape.size() || std::ssize(values.items()) != shape[depth]) {
    fail(ErrorKind::Shape,
         "the lists are ragged: the first ones make {}, and one at depth {} differs", shape, depth);
  }
  for (const NestedValues& item : values.items()) collect(item, shape, depth + 1, numbers);
}

}  // namespace

Tensor from_blob(void* data, const Shape& shape, DType dtype, const BlobOptions& options) {
  const Op op("from_blob");
  Layout layout{shape, options.strides ? *options.strides : contiguous_strides(shape)};
  return wrap_external({data, options.deleter, options.read_only}, dtype, std::move(layout));
}

Tensor tensor(const NestedValues& values, const TensorOptions& options) {
  const Creation op("tensor");
  Shape shape;
  for (const NestedValues* level = &values; !level->number(); level = level->items().data()) {
    shape.push_back(std::ssize(level->items()));
    if (level->items().empty()) break;
  }
  std::vector<Scalar> numbers;
  collect(values, shape, 0, numbers);

  DType natural = numbers.empty() ? DType::Float32 : DType::Bool;
  for (const Scalar& number : numbers) natural = promote_types(natural, default_dtype(number));
  const DType dtype = options.dtype.value_or(natural);
  const int64_t size = element_size(dtype);
  std::vector<std::byte> bytes(numbers.size() * size);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    // As in PyTorch, a float that is too large becomes infinite.
    if (!is_inexact(dtype) || (numbers[i].imag() != 0 && !is_complex(dtype)))
      check_fits(numbers[i], dtype);
    store_scalar(&bytes[i * size], dtype, numbers[i]);
  }
  return detail::copy_values(from_blob(bytes.data(), shape, dtype), options);
}

Tensor detail::copy_values(const Tensor& values, const TensorOptions& options) {
  const Creation op("tensor");
  const Tensor y =
      to(values, placed(options.device), options.dtype.value_or(values.dtype()), {.copy = true});
  return y.requires_grad_(options.requires_grad);
}

void Tensor::read(void* values, DType dtype, int64_t count) const {
  const Op op("copy_to");
  if (count != numel())
    fail(ErrorKind::Shape, "there is room for {} values, but {} has {}", count, shape(), numel());
  wick::copy_(from_blob(values, shape(), dtype), alias(*this));
}

void Tensor::read_item(void* value, DType dtype) const {
  const Op op("item");
  if (numel() != 1) fail(ErrorKind::Shape, "{} has {} elements, not 1", shape(), numel());
  read(value, dtype, 1);
}

}  // namespace wick
