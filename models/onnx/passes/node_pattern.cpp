#include "models/onnx/passes/node_pattern.hpp"

#include <algorithm>
#include <cmath>

namespace wick::onnx {

namespace {

/// Exporters may round a constant a step or two away. A whole number must be exact, since a power
/// of a negative base depends on it.
bool is_rounding_of(const Rewriter& graph, Id id, double exact) {
  const std::optional<double> number = graph.number(id);
  if (!number || exact == std::round(exact)) return number == exact;
  const double tolerance = graph.stored(id).dtype() == DType::Float64 ? 4e-16 : 2e-7;
  return std::abs(*number - exact) <= tolerance * std::abs(exact);
}

}  // namespace

NodePattern NodePattern::wildcard(std::size_t place) {
  NodePattern formula("", {});
  formula.place_ = place;
  return formula;
}

std::optional<Captures> NodePattern::find(const Rewriter& graph, Id id) const {
  Captures found{kAbsent, kAbsent};
  return matches(graph, id, found) ? std::optional(found) : std::nullopt;
}

bool NodePattern::matches(const Rewriter& graph, Id id, Captures& found) const {
  if (id == kAbsent) return false;
  if (place_) {
    if (found[*place_] == kAbsent) found[*place_] = id;
    return found[*place_] == id;
  }
  if (number_) return is_rounding_of(graph, id, *number_);
  if (type_ == "|") {
    return std::ranges::any_of(
        parts_, [&](const NodePattern& part) { return part.matches(graph, id, found); });
  }
  const Node* node = graph.producer_of(id, type_);
  if (node == nullptr || (test_ != nullptr && !test_(graph, *node))) return false;
  return inputs_match(graph, *node, false, found) ||
         ((type_ == "Add" || type_ == "Mul") && inputs_match(graph, *node, true, found));
}

bool NodePattern::inputs_match(const Rewriter& graph, const Node& node, bool swapped,
                               Captures& found) const {
  Captures attempt = found;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i].matches(graph, node.input(swapped ? 1 - i : i), attempt)) return false;
  }
  found = attempt;
  return true;
}

}  // namespace wick::onnx
