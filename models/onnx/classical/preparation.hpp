// A classical operator has two halves. One reads the file's lists at load, and one runs.
#pragma once

#include "models/onnx/operators/axes.hpp"

namespace wick::onnx::classical {

/// Takes a node's attributes away, and gives it those that `keep` is called with. A list that the
/// file lacks is empty.
class Preparation {
 public:
  Preparation(Program& program, Node& node, bool has_float64)
      : has_float64(has_float64),
        program_(program),
        node_(node),
        given_(std::exchange(node.attributes, {})) {}

  [[nodiscard]] bool has(std::string_view name) const { return given_.contains(name); }

  template <class T>
  [[nodiscard]] const T* find(std::string_view name) const {
    const auto found = given_.find(name);
    if (found == given_.end()) return nullptr;
    const T* value = std::get_if<T>(&found->second);
    if (value == nullptr) fail(ErrorKind::Format, "its attribute {} has the wrong type", name);
    return value;
  }
  template <class T>
  [[nodiscard]] T get(std::string_view name, T otherwise = {}) const {
    if (const T* found = find<T>(name)) return *found;
    return otherwise;
  }

  [[nodiscard]] std::span<const int64_t> ints(std::string_view name) const;
  [[nodiscard]] std::span<const std::string> words(std::string_view name) const;
  /// Reads a list of floats, a tensor, or the tensor whose name ends in "_as_tensor".
  [[nodiscard]] std::vector<double> reals(const std::string& name) const;
  /// The same in float32.
  [[nodiscard]] Tensor floats(const std::string& name) const;
  /// Reads a list or a tensor of any type, as a vector. Strings become their codes.
  [[nodiscard]] Tensor values(std::string_view name) const;
  /// Returns the only one of these attributes that the node has.
  [[nodiscard]] std::string_view one_of(std::initializer_list<std::string_view> names) const;
  /// The version of ai.onnx.ml that the file imports.
  [[nodiscard]] int64_t version() const;

  [[nodiscard]] bool has_strings(std::string_view name) const;
  [[nodiscard]] Tensor codes_of(const std::vector<std::string>& words) const;
  [[nodiscard]] bool input_has_strings() const;
  /// These say which strings the node looks its input up in, and which its first output can hold.
  void input_is_one_of(const Tensor& codes);
  void output_is_one_of(const Tensor& codes);

  void keep(const std::string& name, Attribute value) {
    node_.attributes.insert_or_assign(name, std::move(value));
  }

  /// Whether any value in the model can be float64. No shape inference tells a node's own dtype.
  const bool has_float64;

 private:
  Program& program_;
  Node& node_;
  std::map<std::string, Attribute, std::less<>> given_;
};

/// A list of the file must have this length.
void check_length(int64_t length, int64_t expected, std::string_view name);
/// Views a list as a matrix with this many rows.
Tensor as_matrix(const Tensor& list, int64_t rows, std::string_view name);

/// Makes a vector on the CPU, whatever the default device is.
template <class Numbers>
Tensor on_cpu(const Numbers& numbers, std::optional<DType> dtype = {}) {
  return tensor(numbers, {.dtype = dtype, .device = Device::cpu()});
}

/// Returns a tensor that was kept at load, on the device of `x`.
inline Tensor kept(const Call& c, std::string_view name, const Tensor& x) {
  return c.attribute<Tensor>(name).to(x.device());
}

/// Returns the first input as a matrix, in which a vector is one row.
Tensor input_rows(const Call& c);

/// These operators give float32, or what the model's float32 weights have been cast to.
inline Tensor as_result(const Call& c, const Tensor& y) {
  return y.to(c.dtype("dtype", DType::Float32));
}

struct Row {
  Operator op;
  void (*prepare)(Preparation&) = nullptr;
};
using Family = std::vector<Row>;

Family feature_operators();
Family encoder_operators();
Family linear_operators();
Family svm_operators();
Family tree_operators();

}  // namespace wick::onnx::classical
