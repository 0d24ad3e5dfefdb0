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

Tensor wrap_negative_indices(const Tensor& index, int64_t size) {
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

Scalar finite_limit(DType dtype, bool upper) {
  const double sign = upper ? 1 : -1;
  switch (dtype) {
    case DType::Float16: return sign * 0x1.ffcp15;
    case DType::BFloat16: return sign * 0x1.fep127;
    case DType::Float32: return sign * std::numeric_limits<float>::max();
    default: break;
  }
  if (is_inexact(dtype)) return sign * std::numeric_limits<double>::max();
  return integer_limit(dtype, upper);
}

Tensor log_probabilities(const Tensor& scores, int64_t axis) {
  if (scores.numel() == 0) return scores;
  const Tensor x = is_half(scores.dtype()) ? scores.to(DType::Float32) : scores;
  const Tensor top = argmax(x, axis, true);
  const Tensor shifted = x - gather(x, axis, top);
  // The largest term is exactly 1, so log1p of the others is the logarithm of the whole sum.
  const Tensor others = sum(scatter(exp(shifted), axis, top, 0), axis, true);
  return (shifted - log1p(others)).to(scores.dtype());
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
