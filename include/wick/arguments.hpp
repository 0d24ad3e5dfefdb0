// The parameter types that ops take besides tensors, shapes and plain numbers.
#pragma once

#include <wick/scalar.hpp>
#include <wick/shape.hpp>

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace wick {

class Tensor;

/// A tensor argument that may be left undefined, like Python's `None`.
using OptionalTensor = Tensor;

namespace detail {
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;
}

/// One integer or a list of them: dimensions, or a size for each axis of a window.
class Ints : public Shape {
 public:
  using Shape::Shape;
  Ints() = default;
  Ints(const Shape& values) : Shape(values) {}
  template <detail::Integer T>
  Ints(T value) : Shape{static_cast<std::int64_t>(value)} {}
};

/// One float or a list of them.
class Floats : public std::vector<double> {
 public:
  Floats() = default;
  Floats(double value) : vector{value} {}
  Floats(std::initializer_list<double> values) : vector(values) {}
  Floats(std::vector<double> values) : vector(std::move(values)) {}
};

/// A bool parameter that rejects integers, so that `sum(0, 1)` does not compile.
class Flag {
 public:
  template <std::same_as<bool> T>
  constexpr Flag(T value) : value_(value) {}

  constexpr operator bool() const { return value_; }

 private:
  bool value_;
};

/// A tensor or a plain number. It borrows the tensor, so it is for parameters only.
class Operand {
 public:
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  template <std::convertible_to<Scalar> T>
  Operand(T number) : scalar_(number) {}

  /// Returns the tensor, or null if the operand is a number.
  [[nodiscard]] const Tensor* tensor() const { return tensor_; }
  [[nodiscard]] const Scalar& scalar() const { return scalar_; }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar scalar_ = 0;
};

/// Python's `start:stop:step`. Write `{}` to omit `start` or `stop`.
struct Slice {
  Slice() = default;
  explicit Slice(std::optional<std::int64_t> start, std::optional<std::int64_t> stop = {},
                 std::int64_t step = 1)
      : start(start), stop(stop), step(step) {}

  std::optional<std::int64_t> start;
  std::optional<std::int64_t> stop;
  std::int64_t step = 1;
};

/// Python's `None` in an index: a new dimension of size 1.
struct NewAxis {};

/// Python's `...` in an index: all the dimensions that the other entries do not index.
struct Ellipsis {};

/// One entry of `Tensor::index`.
class Index {
 public:
  enum class Kind : std::uint8_t { Position, Slice, NewAxis, Ellipsis, Tensor };

  template <detail::Integer T>
  Index(T position) : kind_(Kind::Position), position_(static_cast<std::int64_t>(position)) {}
  Index(const Slice& slice) : kind_(Kind::Slice), slice_(slice) {}
  Index(NewAxis /*tag*/) : kind_(Kind::NewAxis) {}
  Index(Ellipsis /*tag*/) : kind_(Kind::Ellipsis) {}
  /// Indexes with a tensor of integer indices, or with a boolean mask.
  WICK_API Index(const Tensor& tensor);

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] std::int64_t position() const { return position_; }
  [[nodiscard]] const Slice& slice() const { return slice_; }
  /// Returns the index tensor, or null unless the kind is `Kind::Tensor`.
  [[nodiscard]] const Tensor* tensor() const { return tensor_.get(); }

 private:
  Kind kind_;
  std::int64_t position_ = 0;
  Slice slice_;
  std::shared_ptr<const Tensor> tensor_;
};

}  // namespace wick
