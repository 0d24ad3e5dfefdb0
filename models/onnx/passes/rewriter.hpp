// The peephole rewriter that the fusions share. It visits each node, and can look up its producers.
#pragma once

#include "models/onnx/program.hpp"

namespace wick::onnx {

/// A fusion puts one node in the place of the last of several. It leaves the others, which
/// `remove_unused` takes away unless something else needs them.
class Rewriter {
 public:
  explicit Rewriter(Program& program);

  /// `rewrite` sees each node in order, and may give one to take its place.
  void run(const std::function<std::optional<Node>(const Node&)>& rewrite);

  /// The node in the same graph whose only output this is, or null.
  [[nodiscard]] const Node* producer_of(Id id) const;
  [[nodiscard]] const Node* producer_of(Id id, std::string_view type) const;
  /// Like `producer_of`, but only if the value has a single use, so that fusing it repeats no work.
  [[nodiscard]] const Node* single_use_producer(Id id, std::string_view type) const;

  /// Returns a constant, a parameter or a buffer. For a computed value, it is undefined.
  [[nodiscard]] Tensor stored(Id id) const;
  /// The value of a constant that has no dimensions.
  [[nodiscard]] std::optional<double> number(Id id) const;
  /// The values of a short integer constant.
  [[nodiscard]] std::optional<Shape> ints(Id id) const;

  Program& program;

 private:
  struct Facts {
    const Node* producer_of = nullptr;
    const Graph* graph = nullptr;
    int64_t uses = 0;
  };

  std::vector<Facts> facts_;
  const Graph* graph_ = nullptr;
};

}  // namespace wick::onnx
