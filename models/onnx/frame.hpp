// The values of one run, and the walk over a graph's nodes.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// A tensor, a sequence of them, or nothing.
struct Value {
  Value(Tensor tensor = {}) : tensor(std::move(tensor)) {}
  explicit Value(std::vector<Tensor> items)
      : sequence(std::make_shared<const std::vector<Tensor>>(std::move(items))) {}

  /// A sequence is an error.
  [[nodiscard]] const Tensor& as_tensor() const;

  Tensor tensor;
  /// For a float16 result of arithmetic, what it was in float32, for the arithmetic that follows.
  Tensor unrounded;
  std::shared_ptr<const std::vector<Tensor>> sequence;
};

using Values = std::vector<Value>;

class Frame {
 public:
  explicit Frame(const Program& program);

  Values run(const Graph& graph, Values arguments);
  void run(const Node& node);
  /// Gives a value to an input that has a default. In this run it hides a stored tensor.
  void set(Id id, Value value) { values_[id] = std::move(value); }

  /// Undefined for a sequence.
  [[nodiscard]] const Tensor& tensor(Id id) const {
    return values_[id].tensor.defined() ? values_[id].tensor : program.slots[id].tensor;
  }
  [[nodiscard]] Value value(Id id) const {
    return values_[id].sequence ? values_[id] : Value(tensor(id));
  }
  /// Undefined unless float16 arithmetic has made the value.
  [[nodiscard]] const Tensor& unrounded(Id id) const { return values_[id].unrounded; }
  /// Moves a computed value out of the frame.
  Value take(Id id) { return std::exchange(values_[id], {}); }

  const Program& program;
  /// The current dtype and device of the weights, which `Module::to` may have changed.
  DType dtype;
  Device device;
  bool training = false;
  /// The inputs with defaults that the caller has given.
  std::vector<Id> overridden;

 private:
  void store(const Node& node, std::size_t output, Value value);

  Values values_;
};

}  // namespace wick::onnx
