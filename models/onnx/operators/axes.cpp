#include "models/onnx/operators/axes.hpp"

#include <algorithm>

namespace wick::onnx {

Shape range_of(int64_t begin, int64_t end) {
  Shape numbers;
  for (int64_t i = begin; i < end; ++i) numbers.push_back(i);
  return numbers;
}

Shape sizes_of(const Tensor& x, int64_t begin, int64_t end) {
  Shape sizes;
  for (int64_t i = begin; i < end; ++i) sizes.push_back(x.size(i));
  return sizes;
}

Shape joined(std::initializer_list<Shape> parts) {
  Shape whole;
  for (const Shape& part : parts) {
    for (const int64_t size : part) whole.push_back(size);
  }
  return whole;
}

Shape distinct_axes(Shape axes, int64_t rank) {
  for (int64_t& axis : axes) {
    axis = wrap_dim(axis, rank);
    if (axis >= rank) fail(ErrorKind::Shape, "a tensor of no dimensions has no axes");
    if (std::count(axes.begin(), &axis, axis) > 0)
      fail(ErrorKind::Value, "the axis {} comes twice", axis);
  }
  return axes;
}

Tensor along(const Tensor& vector, int64_t axis, int64_t rank) {
  return vector.reshape(joined({{vector.numel()}, Shape::filled(rank - axis - 1, 1)}));
}

Tensor positions(int64_t count, Device device) { return arange(count, {.device = device}); }

Tensor from_start(const Tensor& index, int64_t size) {
  if (!is_integral(index))
    fail(ErrorKind::DType, "indices must be integers, not {}", index.dtype());
  const Tensor wide = index.to(DType::Int64);
  return where(wide < 0, wide + size, wide);
}

Tensor sliced(const Tensor& x, int64_t axis, const Slice& slice) {
  std::vector<Index> indices(axis, Slice());
  indices.emplace_back(slice);
  return x.index(indices);
}

Tensor padded(const Tensor& x, const Shape& before, const Shape& after, Scalar value) {
  Shape pairs;
  for (std::size_t i = before.size(); i-- > 0;) pairs = joined({pairs, {before[i], after[i]}});
  const bool changes = std::ranges::count(pairs, 0) < std::ssize(pairs);
  return changes ? pad(x, pairs, {.value = value}) : x;
}

std::vector<Tensor> on_one_device(std::vector<Tensor> tensors) {
  Device device;
  for (const Tensor& x : tensors) device = device.is_cpu() ? x.device() : device;
  for (Tensor& x : tensors) x = x.to(device);
  return tensors;
}

void check_rank(const Tensor& x, int64_t least, int64_t most, const char* name) {
  if (x.dim() >= least && x.dim() <= most) return;
  const std::string upward = most == kMaxRank ? " or more" : text(" to {}", most);
  fail(ErrorKind::Shape, "{} must have {}{} dimensions, but is {}", name, least,
       least == most ? "" : upward, x.shape());
}

void check_count(std::size_t count, std::size_t expected, const char* name) {
  if (count != expected)
    fail(ErrorKind::Shape, "{} must have {} entries, not {}", name, expected, count);
}

int64_t positive(int64_t number, const char* name) {
  if (number <= 0) fail(ErrorKind::Value, "{} must be positive, not {}", name, number);
  return number;
}

}  // namespace wick::onnx
