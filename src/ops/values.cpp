// Copies numbers between the caller's memory and tensors.
#include "ops/values.hpp"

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

/// Whether a value of dtype `from` can be out of range for `to`. Any number converts to bool.
bool may_not_fit(DType from, DType to) {
  if (from == to || to == DType::Bool || from == DType::Bool) return false;
  if (is_complex(from) && !is_complex(to)) return true;
  // Only float16 has too small a range to hold every integer.
  if (!is_inexact(from) && is_inexact(to)) return real_dtype(to) == DType::Float16;
  if (is_wide_unsigned(from) || is_wide_unsigned(to))
    return !is_unsigned(from) || element_size(from) >= element_size(to);
  return promote_types(from, to) != to;
}

/// A uint64 beyond int64 is an error, as no `Scalar` holds it.
Scalar number_in(const Tensor& x) {
  if (is_inexact(x.dtype())) return x.item<double>();
  if (x.dtype() == DType::UInt64) return x.item<std::uint64_t>();
  return x.item<int64_t>();
}

}  // namespace

void check_values_fit(const Tensor& x, DType dtype) {
  if (!may_not_fit(x.dtype(), dtype) || x.numel() == 0) return;
  Tensor values = alias(x);
  if (is_complex(x.dtype())) {
    if (!is_complex(dtype) && any(imag(values) != 0).item<bool>())
      fail(ErrorKind::Value, "a value has an imaginary part, which does not fit in {}", dtype);
    values = view_as_real(values);
  }
  if (is_inexact(dtype) && is_inexact(values.dtype()))
    values = nan_to_num(values, {.posinf = 0, .neginf = 0});
  for (const Tensor& extreme : {amin(values), amax(values)}) {
    const Scalar number = number_in(extreme);
    // `check_fits` accepts negative numbers for unsigned dtypes, because ops wrap -1 to 255.
    if (is_unsigned(dtype) && number.real() <= -1)
      fail(ErrorKind::Value, "the number {} does not fit in {}", number, dtype);
    check_fits(number, real_dtype(dtype));
  }
}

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
  if (options.dtype && !is_inexact(*options.dtype)) check_values_fit(values, *options.dtype);
  const Tensor y =
      to(values, placed(options.device), options.dtype.value_or(values.dtype()), {.copy = true});
  return y.requires_grad_(options.requires_grad);
}

void Tensor::read(void* values, DType dtype, int64_t count) const {
  const Op op("copy_to");
  if (count != numel())
    fail(ErrorKind::Shape, "there is room for {} values, but {} has {}", count, shape(), numel());
  check_values_fit(*this, dtype);
  wick::copy_(from_blob(values, shape(), dtype), alias(*this));
}

void Tensor::read_item(void* value, DType dtype) const {
  const Op op("item");
  if (numel() != 1) fail(ErrorKind::Shape, "{} has {} elements, not 1", shape(), numel());
  read(value, dtype, 1);
}

}  // namespace wick
