// In operator set 8, each input of a Scan had a batch axis first, and each sequence could have its
// own length. That is one of today's scans over the batch, with another in its body.
#include "models/onnx/passes/upgrade.hpp"

namespace wick::onnx {
namespace {

/// Cuts the scan's sequences to `length`, and pads the lists that it makes back to the full one.
/// Returns the nodes that must follow the scan.
std::vector<Node> limit_length(Upgrade& scan, Id length, std::size_t states) {
  Node& node = scan.node;
  const Id zero = scan.constant({0});
  const Id end = scan.emit("Unsqueeze", {length, zero});
  const Id whole = scan.emit("Shape", {node.inputs[states]}, {{"end", int64_t{1}}});
  const Id pads =
      scan.emit("Concat", {zero, scan.emit("Sub", {whole, end})}, {{"axis", int64_t{0}}});
  for (std::size_t i = states; i < node.inputs.size(); ++i)
    node.inputs[i] = scan.emit("Slice", {node.inputs[i], zero, end});
  std::vector<Node> paddings;
  for (std::size_t i = states; i < node.outputs.size(); ++i) {
    Node& padding = paddings.emplace_back(Node{"Pad"});
    padding.outputs = {std::exchange(node.outputs[i], scan.fresh_value())};
    padding.inputs = {node.outputs[i], pads, kAbsent, zero};
  }
  return paddings;
}

}  // namespace

void upgrade_batched_scan(Upgrade& u) {
  const auto sequences = u.node.find_or<int64_t>("num_scan_inputs", 0);
  if (sequences <= 0 || sequences >= std::ssize(u.node.inputs)) {
    fail(ErrorKind::Format, "{} has a Scan of {} inputs whose num_scan_inputs is {}",
         u.program.source, u.node.inputs.size(), sequences);
  }
  const bool has_lengths = u.node.inputs[0] != kAbsent;
  if (!has_lengths) u.node.inputs.erase(u.node.inputs.begin());

  const auto body = std::make_shared<Graph>();
  for (std::size_t i = 0; i < u.node.inputs.size(); ++i) body->inputs.push_back(u.fresh_value());
  for (std::size_t i = 0; i < u.node.outputs.size(); ++i) body->outputs.push_back(u.fresh_value());
  Node scan = u.node;
  scan.inputs.assign(body->inputs.begin() + (has_lengths ? 1 : 0), body->inputs.end());
  scan.outputs = body->outputs;
  Upgrade inner{u.program, scan, body->nodes};
  if (auto directions = inner.take<Shape>("directions"))
    scan.attributes["scan_input_directions"] = std::move(*directions);
  std::vector<Node> after;
  if (has_lengths) after = limit_length(inner, body->inputs[0], scan.inputs.size() - sequences);
  body->nodes.push_back(std::move(scan));
  body->nodes.insert(body->nodes.end(), after.begin(), after.end());

  u.node.attributes.clear();
  u.node.attributes["body"] = body;
  u.node.attributes["num_scan_inputs"] = static_cast<int64_t>(u.node.inputs.size());
}

}  // namespace wick::onnx
