#include "support/property.hpp"

#include <cmath>
#include <cstdlib>

#include "tensor/make.hpp"

namespace wick {

void KernelTest::SetUp() {
  const char* wanted = std::getenv("WICK_CPU");
  if (wanted != nullptr && cpu_target() != wanted) GTEST_SKIP() << "this machine lacks " << wanted;
}

bool pick_flag() { return pick(0, 1) == 1; }

int64_t pick_size(int64_t most) {
  if (pick(0, 2) == 0) return pick(1, std::min<int64_t>(most, 7));
  return std::min(most, 8 * pick(1, (most + 7) / 8) + pick(-1, 1));
}

DType pick_float_dtype() {
  using enum DType;
  return pick_from<DType>(
      {Float32, Float32, Float32, Float32, Float64, Float64, Float16, BFloat16});
}

Tensor scrambled(const Tensor& x) {
  const int64_t style = pick(0, 3);
  std::vector<int64_t> order;
  for (int64_t dim = 0; dim < x.dim(); ++dim)
    order.insert(order.begin() + (style < 2 ? 0 : pick(0, dim)), dim);
  Shape strides = x.shape();
  int64_t span = style == 3 ? pick(1, 2) : 1;
  for (const int64_t dim : order) {
    strides[dim] = span;
    span = span * x.size(dim) + (style % 2 == 1 ? pick(0, 3) : 0);
  }
  const int64_t offset = pick(0, 3);
  const Scalar poison = is_floating_point(x.dtype()) ? Scalar(kNaN) : Scalar(99);
  const Tensor poisoned = full({offset + span}, poison, {x.dtype(), x.device()});
  if (!x.device().is_cpu()) return alias(poisoned, {x.shape(), strides, offset}).copy_(x.detach());
  const std::string bits = bits_of(poisoned);
  const auto memory = std::make_shared<std::vector<char>>(bits.begin(), bits.end());
  void* first = memory->data() + offset * element_size(x.dtype());
  return from_blob(first, x.shape(), x.dtype(), {strides, [memory] {}}).copy_(x.detach());
}

Tensor draw(const Shape& shape, DType dtype) { return scrambled(randn(shape, {.dtype = dtype})); }

double epsilon(DType dtype) {
  switch (dtype) {
    case DType::BFloat16: return 0x1p-7;
    case DType::Float16: return 0x1p-10;
    case DType::Float32: return 0x1p-23;
    case DType::Float64: return 0x1p-52;
    default: return 0;
  }
}

int64_t Array::place(const Shape& index) const {
  int64_t at = 0;
  const int64_t* position = index.end() - shape.size();
  for (const int64_t size : shape) at = at * size + *position++ % size;
  return at;
}

void Array::add(const Shape& index, double term) {
  const int64_t at = place(index);
  values[at] += term;
  magnitudes[at] += std::abs(term);
}

void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& body) {
  Shape index = Shape::filled(std::ssize(shape), 0);
  for (int64_t left = shape.numel(); left > 0; --left) {
    body(index);
    for (auto dim = shape.size(); dim-- > 0;) {
      if (++index[dim] < shape[dim]) break;
      index[dim] = 0;
    }
  }
}

void require_near(const Tensor& actual, const Array& expected, double roundings, double slack) {
  require(actual.shape() == expected.shape,
          to_string(actual.shape()) + " is not " + to_string(expected.shape));
  // Half floats are computed in float32 and rounded once, perhaps to a subnormal number.
  const bool half = element_size(actual.dtype()) == 2 && is_floating_point(actual.dtype());
  const double each = roundings * epsilon(half ? DType::Float32 : actual.dtype());
  const std::vector<double> values = actual.to_vector<double>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double wanted = expected.values[i];
    const double last = half ? epsilon(actual.dtype()) * std::abs(wanted) + 0x1p-24 : 0;
    if (values[i] == wanted || (std::isnan(values[i]) && std::isnan(wanted))) continue;
    if (std::isfinite(wanted) &&
        std::abs(values[i] - wanted) <= each * expected.magnitudes[i] + last + slack)
      continue;
    require(false,
            (testing::Message() << "element " << i << " of " << actual.dtype() << ' '
                                << actual.shape() << " is " << values[i] << ", not " << wanted)
                .GetString());
  }
}

}  // namespace wick
