// Subgraph patterns for fusion, written as arithmetic expressions.
#pragma once

#include <array>

#include "models/onnx/passes/rewriter.hpp"

namespace wick::onnx {

/// The values that a pattern's wildcards matched.
using Captures = std::array<Id, 2>;

class NodePattern {
 public:
  using Test = bool (*)(const Rewriter&, const Node&);

  /// A constant, to within its dtype's rounding, or float32's for a half float.
  NodePattern(double number) : number_(number) {}
  /// A node whose first inputs are these, and which passes the test, if there is one.
  NodePattern(std::string_view type, std::vector<NodePattern> inputs, Test test = nullptr)
      : type_(type), parts_(std::move(inputs)), test_(test) {}

  /// Matches any value, but the same one at each occurrence.
  static NodePattern wildcard(std::size_t place);

  [[nodiscard]] std::optional<Captures> find(const Rewriter& graph, Id id) const;

 private:
  bool matches(const Rewriter& graph, Id id, Captures& found) const;
  bool inputs_match(const Rewriter& graph, const Node& node, bool swapped, Captures& found) const;

  std::string_view type_;
  std::vector<NodePattern> parts_;
  Test test_ = nullptr;
  std::optional<double> number_;
  std::optional<std::size_t> place_;
};

/// Whether a HardSigmoid node has the slope and the offset of PyTorch's.
inline bool is_pytorchs_hard_sigmoid(const Rewriter& /*graph*/, const Node& node) {
  return node.find_or("alpha", 0.2) == 1.0F / 6 && node.find_or("beta", 0.5) == 0.5;
}

/// Sums and products match in either order.
inline NodePattern operator+(const NodePattern& a, const NodePattern& b) { return {"Add", {a, b}}; }
inline NodePattern operator*(const NodePattern& a, const NodePattern& b) { return {"Mul", {a, b}}; }
inline NodePattern operator-(const NodePattern& a, const NodePattern& b) { return {"Sub", {a, b}}; }
inline NodePattern operator/(const NodePattern& a, const NodePattern& b) { return {"Div", {a, b}}; }
/// Matches either alternative.
inline NodePattern operator|(const NodePattern& a, const NodePattern& b) { return {"|", {a, b}}; }

}  // namespace wick::onnx
