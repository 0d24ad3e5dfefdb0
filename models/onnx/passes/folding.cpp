#include <algorithm>

#include "models/onnx/operator.hpp"
#include "models/onnx/passes/passes.hpp"
#include "models/onnx/quantized/passes.hpp"

namespace wick::onnx {
namespace {

// These limits count elements. They keep a small file from making loading slow or large.
constexpr double kMaxFoldedElements = 1 << 22;
constexpr double kMaxInAll = 1 << 26;

class Folder {
 public:
  explicit Folder(Program& program)
      : program_(program), frame_(program), originals_(program.slots.size(), kAbsent) {}

  void fold(Graph& graph) {
    std::vector<Node> kept;
    for (Node& node : graph.nodes) {
      redirect(node.inputs);
      for (Graph* inner : node.subgraphs()) fold(*inner);
      if (changes_nothing(node)) {
        originals_[node.outputs[0]] = node.inputs[0];
      } else if (!compute_now(node)) {
        kept.push_back(std::move(node));
      }
    }
    graph.nodes = std::move(kept);
    redirect(graph.outputs);
  }

 private:
  static bool changes_nothing(const Node& node) {
    return (node.type == "Identity" || node.type == "Dropout") && node.outputs.size() == 1 &&
           node.input(0) != kAbsent && node.input(2) == kAbsent;
  }

  void redirect(std::vector<Id>& ids) const {
    for (Id& id : ids) {
      if (id != kAbsent && originals_[id] != kAbsent) id = originals_[id];
    }
  }

  /// No result has more elements than this, but for views. None unless all inputs are constant.
  [[nodiscard]] std::optional<double> bound_of(const Node& node) const {
    double elements = 1;
    for (const Id id : node.inputs) {
      if (id == kAbsent) continue;
      const Tensor x = constant_at(program_, id);
      if (!x.defined()) return {};
      for (const int64_t size : x.shape()) elements *= std::max(static_cast<double>(size), 1.0);
    }
    return elements * static_cast<double>(std::max<std::size_t>(node.inputs.size(), 1));
  }

  bool compute_now(const Node& node) {
    const std::optional<double> bound = node.op->folds ? bound_of(node) : std::nullopt;
    if (!bound || *bound > std::min(kMaxFoldedElements, kMaxInAll - spent_)) return false;
    spent_ += *bound;
    try {
      frame_.run(node);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Memory || error.kind() == ErrorKind::Cancelled) throw;
      // The node may be in a branch that never runs, so its failure is left for run time.
      return false;
    }
    for (const Id id : node.outputs) {
      if (id == kAbsent) continue;
      program_.slots[id].tensor = frame_.take(id).tensor;
      program_.slots[id].role = Role::Constant;
    }
    return true;
  }

  Program& program_;
  Frame frame_;
  std::vector<Id> originals_;
  double spent_ = 0;
};

}  // namespace

void fold_constants(Program& program) { Folder(program).fold(program.graph); }

void optimize(Program& program) {
  for (const auto pass :
       {fold_constants, quantize_constants, fuse_integer_layers, pack_grouped_weights,
        dequantize_constants, fuse_decomposed_ops, fuse_attention, fuse_epilogues}) {
    pass(program);
    remove_unused(program);
  }
}

}  // namespace wick::onnx
