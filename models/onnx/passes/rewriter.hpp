// What the fusions share: a walk over the nodes that can look back from each.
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
  /// The same, if one node alone uses it. Work is then not done twice by taking it in.
  [[nodiscard]] const Node* single_use_producer(Id id, std::string_view type) const;

  /// A stored tensor of any role. It is undefined for the rest.
  [[nodiscard]] Tensor stored(Id id) const;
  /// The value of a constant that has no dimensions.
  [[nodiscard]] std::optional<double> number(Id id) const;
  /// The values of a short integer constant.
  [[nodiscard]] std::optional<Shape> ints(Id id) const;
  /// Those that a node has as an attribute or as its second input.
  [[nodiscard]] std::optional<Shape> axes(const Node& node) const;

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
