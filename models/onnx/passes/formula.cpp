#include "models/onnx/passes/formula.hpp"

#include <algorithm>
#include <cmath>

namespace wick::onnx {

Formula Formula::unknown(std::size_t place) {
  Formula formula("", {});
  formula.place_ = place;
  return formula;
}

std::optional<Found> Formula::find(const Rewriter& graph, Id id) const {
  Found found{kAbsent, kAbsent};
  return matches(graph, id, found) ? std::optional(found) : std::nullopt;
}

bool Formula::matches(const Rewriter& graph, Id id, Found& found) const {
  if (id == kAbsent) return false;
  if (place_) {
    if (found[*place_] == kAbsent) found[*place_] = id;
    return found[*place_] == id;
  }
  if (number_) {
    const std::optional<double> number = graph.number(id);
    return number && std::abs(*number - *number_) <= 2e-7 * std::abs(*number_);
  }
  if (type_ == "|") {
    return std::ranges::any_of(parts_,
                               [&](const Formula& part) { return part.matches(graph, id, found); });
  }
  const Node* node = graph.maker(id, type_);
  if (node == nullptr || (test_ != nullptr && !test_(graph, *node))) return false;
  return inputs_match(graph, *node, false, found) ||
         ((type_ == "Add" || type_ == "Mul") && inputs_match(graph, *node, true, found));
}

bool Formula::inputs_match(const Rewriter& graph, const Node& node, bool swapped,
                           Found& found) const {
  Found attempt = found;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    if (!parts_[i].matches(graph, node.input(swapped ? 1 - i : i), attempt)) return false;
  }
  found = attempt;
  return true;
}

}  // namespace wick::onnx
