// Seeded property tests, which compare kernels with plain loops. RC_PARAMS="seed=N" tries others.
#pragma once

#include "support/testing.hpp"

namespace wick {

/// The base of the suites that run on each vector target. Their names start with Kernel.
class KernelTest : public testing::Test {
 protected:
  void SetUp() override;
};

/// Runs `body` on many drawn cases, and shrinks one that fails.
void for_all(const std::function<void()>& body);

/// From `least` to `most` inclusive.
int64_t pick(int64_t least, int64_t most);
bool pick_flag();

template <class T>
T pick_from(const std::vector<T>& choices) {
  return choices[pick(0, std::ssize(choices) - 1)];
}

/// A size up to `most`: small, or next to a multiple of a vector's width.
int64_t pick_size(int64_t most);
DType pick_float_dtype();

/// The same values under drawn strides and a drawn offset. The gaps hold NaN, or a large number.
Tensor scrambled(const Tensor& x);

/// Normal draws, scrambled.
Tensor draw(const Shape& shape, DType dtype);

/// The gap from 1 to the next number.
double epsilon(DType dtype);

/// Elements in double, for plain loops.
struct Array {
  explicit Array(const Shape& shape) : shape(shape), values(shape.numel()), magnitudes(values) {}
  explicit Array(const Tensor& x)
      : shape(x.shape()), values(x.to_vector<double>()), magnitudes(values.size()) {}

  [[nodiscard]] int64_t place(const Shape& index) const;
  /// The index broadcasts: it may be longer, and is ignored where the size is 1.
  double operator[](const Shape& index) const { return values[place(index)]; }
  void add(const Shape& index, double term);

  Shape shape;
  std::vector<double> values;
  /// The sums of the terms' sizes, to which rounding errors are proportional.
  std::vector<double> magnitudes;
};

void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& body);

/// Fails the case unless each element is within `roundings` of the dtype's epsilon times its
/// magnitude, plus `slack`.
void require_near(const Tensor& actual, const Array& expected, double roundings, double slack = 0);
void require(bool holds, const std::string& what);

}  // namespace wick
