// An operator's view of its node: the inputs and the attributes.
#pragma once

#include "models/onnx/frame.hpp"

namespace wick::onnx {

constexpr bool is_half(DType dtype) { return dtype == DType::Float16 || dtype == DType::BFloat16; }

class Call {
 public:
  Call(const Node& node, Frame& frame);

  [[nodiscard]] std::size_t size() const { return node_.inputs.size(); }
  [[nodiscard]] bool has(std::size_t input) const { return node_.input(input) != kAbsent; }
  [[nodiscard]] std::size_t outputs() const { return node_.outputs.size(); }
  [[nodiscard]] std::string_view producer() const { return frame_.program.producer; }
  /// Whether the module is in training mode.
  [[nodiscard]] bool is_training() const { return frame_.training; }
  /// Whether an input is one of the model's own, which its caller gives.
  [[nodiscard]] bool is_graph_input(std::size_t input) const;

  /// Returns the same call, with its half-precision inputs upcast to float32.
  [[nodiscard]] Call widened() const;
  /// Like `widened`, but it uses the float32 values that earlier float16 arithmetic had before
  /// rounding.
  [[nodiscard]] Call unrounded() const;

  /// Returns an input for computation. A value derived only from constants and shapes is moved to
  /// the other inputs' device, and takes their dtype if the model was cast.
  [[nodiscard]] Tensor operator[](std::size_t input) const;
  [[nodiscard]] OptionalTensor optional(std::size_t input) const {
    return has(input) ? (*this)[input] : Tensor();
  }
  [[nodiscard]] std::vector<Tensor> all() const;
  /// The dtype that `operator[]` would give `x`, before any upcast.
  [[nodiscard]] DType placed_dtype(const Tensor& x) const {
    return casts_ && x.dtype() == frame_.program.stored_dtype ? frame_.dtype : x.dtype();
  }

  /// Returns an input without moving or casting it, for reading its values.
  [[nodiscard]] const Tensor& given(std::size_t input) const;
  [[nodiscard]] Shape ints(std::size_t input) const { return given(input).to_vector<int64_t>(); }
  [[nodiscard]] Shape ints_or_none(std::size_t input) const {
    return has(input) ? ints(input) : Shape();
  }
  /// The type that the file gives an input. It differs from the dtype if it was widened.
  [[nodiscard]] ElementType element_type(std::size_t input) const;
  [[nodiscard]] Scalar scalar(std::size_t input) const;
  [[nodiscard]] int64_t integer_or(std::size_t input, int64_t otherwise) const {
    return has(input) ? given(input).item<int64_t>() : otherwise;
  }
  [[nodiscard]] Value value(std::size_t input) const;
  [[nodiscard]] std::vector<Tensor> sequence(std::size_t input) const;

  /// An attribute, which must be there unless it has a default.
  template <class T>
  [[nodiscard]] const T& attribute(std::string_view name) const {
    const T* found = node_.find<T>(name);
    if (found == nullptr) fail_attribute(name);
    return *found;
  }
  [[nodiscard]] bool has_attribute(std::string_view name) const {
    return node_.attributes.contains(name);
  }
  [[nodiscard]] int64_t integer(std::string_view name, int64_t otherwise) const {
    return has_attribute(name) ? attribute<int64_t>(name) : otherwise;
  }
  [[nodiscard]] bool flag(std::string_view name, bool otherwise = false) const {
    return has_attribute(name) ? attribute<int64_t>(name) != 0 : otherwise;
  }
  [[nodiscard]] double real(std::string_view name, double otherwise) const {
    return has_attribute(name) ? attribute<double>(name) : otherwise;
  }
  [[nodiscard]] std::string_view word(std::string_view name, std::string_view otherwise) const {
    return has_attribute(name) ? attribute<std::string>(name) : otherwise;
  }
  [[nodiscard]] Shape list(std::string_view name, const Shape& otherwise = {}) const {
    return has_attribute(name) ? attribute<Shape>(name) : otherwise;
  }
  /// In [0, rank) for the first input.
  [[nodiscard]] int64_t axis(int64_t otherwise) const {
    return wrap_dim(integer("axis", otherwise), given(0).dim());
  }
  [[nodiscard]] DType dtype(std::string_view name, DType otherwise) const;

  /// Runs the graph that is an attribute.
  [[nodiscard]] Values run(std::string_view name, Values arguments) const;

 private:
  [[nodiscard]] Tensor placed(const Tensor& x) const;
  [[nodiscard]] Id required(std::size_t input) const;
  [[noreturn]] void fail_attribute(std::string_view name) const;

  const Node& node_;
  Frame& frame_;
  Device device_;
  bool casts_ = false;
  bool widens_ = false;
  bool unrounded_ = false;
};

}  // namespace wick::onnx
