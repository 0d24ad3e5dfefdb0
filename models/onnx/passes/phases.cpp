// The TorchScript exporter spells atan2 with a division, which is NaN for an empty frequency.
// Vocoders that take a spectrum's phase so escape that on ONNX Runtime only by its FFT's rounding
// errors. Wick's FFT gives exact zeros, so those nodes must become a true atan2.
#include <algorithm>
#include <numbers>

#include "models/onnx/passes/node_pattern.hpp"
#include "models/onnx/passes/passes.hpp"

namespace wick::onnx {
namespace {

/// How the TorchScript exporter writes atan2 of the two wildcards.
NodePattern angle_pattern() {
  const NodePattern y = NodePattern::wildcard(0);
  const NodePattern x = NodePattern::wildcard(1);
  const NodePattern slope("Atan", {y / x});
  const NodePattern turned(
      "Where", {{"Greater", {y, 0.0}}, slope + std::numbers::pi, slope - std::numbers::pi});
  return {"Where", {{"Less", {x, 0.0}}, turned, slope}};
}

bool is_fourier_transform(const Node& node) { return node.type == "STFT" || node.type == "DFT"; }

/// Whether a value is taken from a Fourier transform by a few nodes that only select or convert.
bool is_part_of_spectrum(const Rewriter& graph, Id id) {
  constexpr int kMostSteps = 8;
  constexpr std::array<std::string_view, 6> kSteps{"Cast",  "Gather",  "Reshape",
                                                   "Slice", "Squeeze", "Transpose"};
  const Node* node = graph.producer_of(id);
  for (int i = 0; i < kMostSteps && node != nullptr; ++i) {
    if (std::ranges::count(kSteps, node->type) == 0) return is_fourier_transform(*node);
    node = graph.producer_of(node->input(0));
  }
  return false;
}

bool may_take_a_phase(Program& program) {
  bool found = false;
  for_each_graph(program.graph, [&](const Graph& graph) {
    found = found || (std::ranges::any_of(graph.nodes, is_fourier_transform) &&
                      std::ranges::count(graph.nodes, "Atan", &Node::type) > 0);
  });
  return found;
}

}  // namespace

void repair_phases(Program& program) {
  if (!may_take_a_phase(program)) return;
  // The pattern's numbers may still be the outputs of Constant nodes.
  fold_constants(program);
  Rewriter graph(program);
  const NodePattern angle = angle_pattern();
  graph.run([&](const Node& node) -> std::optional<Node> {
    const std::optional<Captures> parts = angle.find(graph, node.outputs[0]);
    if (!parts || !is_part_of_spectrum(graph, parts->front())) return {};
    return Node{.type = "FusedPhase", .inputs = {parts->front(), parts->back()}};
  });
  remove_unused(program);
}

}  // namespace wick::onnx
